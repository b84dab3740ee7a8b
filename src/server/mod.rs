//! The HTTP sidecar.
