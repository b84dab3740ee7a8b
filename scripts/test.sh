#!/usr/bin/env bash
# Runs the formatters, the linters, the type checker and every test, the quickest first.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchain.sh

use_node
require_rust
install_packages

step "Formatting and lint"
cargo fmt --all --check
npm run --silent lint
cargo clippy --locked --workspace --all-targets --features addon -- -D warnings

step "Rust tests"
cargo test --locked

step "Build and types"
manifest="$(cat openclaw.plugin.json)"
npm run --silent build
[[ "$manifest" == "$(cat openclaw.plugin.json)" ]] ||
  fail "openclaw.plugin.json was behind the settings. The build has updated it: commit it."

step "Node tests"
node --test --test-reporter=spec '__test__/*.test.js'

step "Tests with real models"
node --test --test-reporter=spec --test-concurrency=1 '__test__/models/*.test.js'

step "Tests in real OpenClaw"
node --test --test-reporter=spec --test-concurrency=2 '__test__/openclaw/*.test.js'
