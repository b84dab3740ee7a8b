#!/usr/bin/env bash
# Builds TokenRanger, installs it into OpenClaw if that is present, and compresses a sample.
# It is safe to run again.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchain.sh

usage() {
  cat <<'EOF'
Usage: ./scripts/install.sh [--cpu-only] [--skip-ollama] [--skip-build]

  --cpu-only      use no GPU (this version never does)
  --skip-ollama   set up no Ollama (this version needs no model)
  --skip-build    use the build that is already here
EOF
}

build=true
for argument in "$@"; do
  case "$argument" in
    --cpu-only | --skip-ollama) ;;
    --skip-build) build=false ;;
    -h | --help) usage; exit ;;
    *) usage >&2; fail "there is no option $argument" ;;
  esac
done

install_into_openclaw() {
  local slot=plugins.slots.contextEngine previous
  previous="$(openclaw config get "$slot" 2>/dev/null)" || previous=""

  # From a tarball, because OpenClaw copies a folder whole, target/ and node_modules/ included.
  packed="$(mktemp -d)"
  trap 'rm -rf "$packed"' EXIT
  npm pack --silent --pack-destination "$packed" >/dev/null
  openclaw plugins install "$packed"/*.tgz --force --accept-capabilities

  # Installing takes the slot and forgets who had it. When setup takes it, uninstall can give it back.
  case "$previous" in
    "" | legacy | tokenranger) ;;
    *) openclaw config set "$slot" "$previous" >/dev/null ;;
  esac
  openclaw tokenranger setup
}

skipped=("Ollama, GPUs and model downloads: none is needed.")
use_node

if $build; then
  require_rust
  install_packages
  step "Building (some minutes, the first time)"
  npm run build
elif [[ -f native/tokenranger.node && -f dist/cli/bin.js ]]; then
  skipped+=("The build, as asked.")
else
  fail "there is no build here yet. Run this again without --skip-build."
fi

if command -v openclaw >/dev/null; then
  step "Installing into OpenClaw"
  install_into_openclaw
  next="Restart OpenClaw (openclaw gateway restart), send a message, then run: openclaw tokenranger status"
else
  skipped+=("OpenClaw: it is not on the PATH.")
  next="To use it in an agent, install OpenClaw and run: ./scripts/install.sh --skip-build"
fi

step "Skipped"
printf '  %s\n' "${skipped[@]}"

step "Compressing examples/conversation.jsonl"
node dist/cli/bin.js compress examples/conversation.jsonl
printf '\n%s\n' "$next"
