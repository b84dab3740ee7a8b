# shellcheck shell=bash
# Finds or fetches what a build needs. Sourced by install.sh and test.sh, from the project's root.

step() { printf '\n==> %s\n' "$*"; }
fail() { printf 'error: %s\n' "$*" >&2; exit 1; }

# The versions that OpenClaw runs on: 24.16 or a later 24, and 26.1 or later.
is_suitable_node() {
  "$1" -e '
    const [major, minor] = process.versions.node.split(".").map(Number);
    const suitable = major === 24 ? minor >= 16 : major === 26 ? minor >= 1 : major > 26;
    process.exit(suitable ? 0 : 1);
  ' 2>/dev/null
}

# Puts a suitable Node first on PATH: one that is already there, or else conda-forge's.
use_node() {
  local fetched="$PWD/.toolchain/node" candidate
  while read -r candidate; do
    if is_suitable_node "$candidate"; then
      PATH="$(dirname "$candidate"):$PATH"
      return
    fi
  done < <(type -aP node; echo "$fetched/bin/node")

  command -v micromamba >/dev/null ||
    fail "Node 24.16 or later is needed (found: $(node --version 2>/dev/null || echo none))." \
      "Install it from https://nodejs.org, or install micromamba and this script will fetch it."
  step "Fetching Node 24 from conda-forge into .toolchain/"
  micromamba create --yes --quiet --prefix "$fetched" --channel conda-forge 'nodejs>=24.16,<25'
  PATH="$fetched/bin:$PATH"
}

require_rust() {
  command -v cargo >/dev/null || PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
  command -v cargo >/dev/null || fail "Rust is needed. Install it from https://rustup.rs."
  command -v cc >/dev/null ||
    fail "A C compiler is needed, for SQLite. Install build-essential, or Xcode's command line tools."
}

# Prints the crate's feature for this machine's GPU, if the toolkit for it is here.
gpu_feature() {
  if [[ "$(uname -sm)" == "Darwin arm64" ]]; then
    echo metal
  elif command -v nvcc >/dev/null && nvidia-smi >/dev/null 2>&1; then
    echo cuda
  fi
}

# Installs the npm packages, unless those of this lock file are already there.
install_packages() {
  local installed=node_modules/.tokenranger-lock.json
  cmp -s package-lock.json "$installed" && return
  step "Installing npm packages"
  npm ci --include=dev --ignore-scripts --no-audit --no-fund
  cp package-lock.json "$installed"
}
