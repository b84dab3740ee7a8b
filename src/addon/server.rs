//! The binding of server.
