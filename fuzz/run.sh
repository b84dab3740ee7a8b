#!/usr/bin/env bash
# Fuzzes the named targets, or all, for ten minutes each. It needs `cargo install --locked cargo-fuzz`.
set -euo pipefail
cd "$(dirname "$0")/.."

# Only this crate is optimised, which spares the model libraries' long build. It has no unsafe
# code on these paths, so it needs no sanitiser, and so no nightly compiler.
export CARGO_PROFILE_DEV_OPT_LEVEL=2 RUSTC_WRAPPER="$PWD/fuzz/instrument-ours.sh"

node fuzz/seed.js
for target in ${*:-$(cargo fuzz list)}; do
  cargo fuzz run --dev --sanitizer none "$target" -- -max_total_time=600 -timeout=30
done
