#!/usr/bin/env bash
# Builds TokenRanger, installs it into OpenClaw if that is present, and compresses a sample.
# It is safe to run again.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchain.sh

usage() {
  cat <<'EOF'
Usage: ./scripts/install.sh [--cpu-only] [--skip-ollama] [--skip-build]

  --cpu-only      look for no GPU, and run any model on the CPU
  --skip-ollama   set up no Ollama and no model: TokenRanger folds without one
  --skip-build    use the build that is already here
EOF
}

build=true
gpu=true
setup_options=()
for argument in "$@"; do
  case "$argument" in
    --cpu-only) gpu=false; setup_options+=("$argument") ;;
    --skip-ollama) setup_options+=("$argument") ;;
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
  # An OpenClaw that does not ask for consent refuses the option that gives it.
  local options=(--force)
  if [[ "$(openclaw plugins install --help)" == *--accept-capabilities* ]]; then
    options+=(--accept-capabilities)
  fi
  openclaw plugins install "$packed"/*.tgz "${options[@]}"

  # Installing takes the slot and forgets who had it. When setup takes it, uninstall can give it back.
  case "$previous" in
    "" | legacy | tokenranger) ;;
    *) openclaw config set "$slot" "$previous" >/dev/null ;;
  esac
  openclaw tokenranger setup ${setup_options[@]+"${setup_options[@]}"}
}

# A gateway that runs as a service has no LD_LIBRARY_PATH, and the addon must load there too.
build_for_gpu() {
  step "Building for $1 (some minutes, the first time)"
  TOKENRANGER_GPU="$1" npm run build &&
    env -u LD_LIBRARY_PATH node -e 'require("./native/tokenranger.node")'
}

build_addon() {
  local feature=""
  if $gpu; then feature="$(gpu_feature)"; fi
  if [[ -n "$feature" ]]; then
    build_for_gpu "$feature" && return
    skipped+=("The $feature build: it failed, or would not load. Ollama can still use the GPU.")
  elif $gpu; then
    skipped+=("A GPU build: no CUDA toolkit or Metal was found. Ollama can still use a GPU.")
  else
    skipped+=("A GPU build, as asked.")
  fi
  step "Building (some minutes, the first time)"
  npm run build
}

skipped=()
use_node

if $build; then
  require_rust
  install_packages
  build_addon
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
  skipped+=("OpenClaw: it is not on the PATH. So no model was set up either.")
  next="To use it in an agent, install OpenClaw and run: ./scripts/install.sh --skip-build"
fi

if ((${#skipped[@]})); then
  step "Skipped"
  printf '  %s\n' "${skipped[@]}"
fi

step "Compressing examples/conversation.jsonl"
node dist/cli/bin.js compress examples/conversation.jsonl
printf '\n%s\n' "$next"
