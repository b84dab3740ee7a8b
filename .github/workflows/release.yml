# Builds the addon on each platform. For a version tag it publishes one package for each, and the
# main package, which has them as optional dependencies.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  # The build script is written for a POSIX shell.
  npm_config_script_shell: bash

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest runners, since the addon needs the glibc that it was built with.
          - { runner: ubuntu-22.04, platform: linux-x64-gnu }
          - { runner: ubuntu-22.04-arm, platform: linux-arm64-gnu }
          - { runner: macos-15, platform: darwin-arm64 }
          - { runner: macos-15-intel, platform: darwin-x64 }
          - { runner: windows-2022, platform: win32-x64-msvc }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: rustup update stable --no-self-update && rustup default stable
      - run: npm ci --ignore-scripts
      - run: npm run build
      - run: node --test __test__/api.test.js __test__/faults.test.js
      - run: mv native/tokenranger.node "tokenranger.${{ matrix.platform }}.node"
      - uses: actions/upload-artifact@v5
        with:
          name: addon-${{ matrix.platform }}
          path: tokenranger.*.node
          if-no-files-found: error
      - if: matrix.platform == 'linux-x64-gnu'
        uses: actions/upload-artifact@v5
        with:
          name: portable
          path: |
            dist
            native

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm ci --ignore-scripts
      - uses: actions/download-artifact@v6
        with:
          name: portable
      - uses: actions/download-artifact@v6
        with:
          pattern: addon-*
          path: artifacts
      - run: npm pkg set "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: npx napi create-npm-dirs && npx napi artifacts
      - run: npx napi pre-publish --tag-style npm --no-gh-release
      - run: npm publish --provenance
