#!/usr/bin/env bash
# Builds a copy that OpenClaw installed from git. `openclaw tokenranger setup` runs it.
set -euo pipefail
cd "$(dirname "$0")/.."
installed="$PWD"

# Elsewhere, because OpenClaw copies a plugin's whole folder each time it loads it.
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
tar --create --file - --exclude ./node_modules --exclude ./.git . | tar --extract --file - -C "$scratch"
cd "$scratch"
source scripts/toolchain.sh

use_node
require_rust
install_packages
step "Building (some minutes)"
npm run build

# The plugin counts as built once dist is there, so that comes last, and whole.
rm -rf "$installed/dist" "$installed/dist.partial"
cp -R native "$installed/"
cp -R dist "$installed/dist.partial"
mv "$installed/dist.partial" "$installed/dist"
