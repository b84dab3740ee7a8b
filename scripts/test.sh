#!/usr/bin/env bash
# Runs the formatters, the linters, the type checker and every test, the quickest first.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchain.sh

has() {
  case "$1" in
    chromium) command -v "${CHROMIUM:-chromium}" ;;
    python3) python3 -c 'import ensurepip, venv' ;;
    *) command -v "$1" ;;
  esac >/dev/null 2>&1
}

# Runs test files, so many at a time. One whose "Needs:" line names a missing program is left out,
# except in CI.
skipped=()
node_tests() {
  local at_once="$1" file program files=()
  shift
  for file; do
    for program in $(sed -n 's|^// Needs: ||p' "$file"); do
      has "$program" && continue
      [[ -z "${CI:-}" ]] || fail "$file needs $program. Install it."
      skipped+=("$file needs $program")
      continue 2
    done
    files+=("$file")
  done
  node --test --test-reporter=spec --test-concurrency="$at_once" "${files[@]}"
}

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
node_tests 1 __test__/*.test.js

step "Tests with real models"
node_tests 1 __test__/models/*.test.js

step "Tests in real OpenClaw"
node_tests 2 __test__/openclaw/*.test.js

if ((${#skipped[@]})); then
  step "Skipped"
  printf '  %s\n' "${skipped[@]}"
fi
