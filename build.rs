//! Sets the linker flags that a Node addon needs.

fn main() {
    #[cfg(feature = "addon")]
    napi_build::setup();
}
