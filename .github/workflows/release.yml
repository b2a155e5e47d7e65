# A tag such as v0.1.0 publishes the binaries. A run by hand only builds them.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        # Each is built on its own kind of machine, so that it can be run. On Linux the runner's
        # glibc is the oldest that the binary works with, which docs/install.md states.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
      # A published program must not hold a copy of glibc, whose licence is another. See build.rs.
      RUSTFLAGS: -C target-feature=-crt-static
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal --no-self-update
      - name: Build
        run: cargo +stable build --release --locked --target "$TARGET"
      - name: Check that the tag is the program's version
        if: github.ref_type == 'tag'
        run: test "$("target/$TARGET/release/paneteam" --version)" = "paneteam ${GITHUB_REF_NAME#v}"
      - name: Run the demo
        run: |
          source scripts/common.sh
          need_basics
          "target/$TARGET/release/paneteam" demo
      - name: Pack
        run: |
          folder=paneteam-$TARGET
          mkdir "$folder"
          cp "target/$TARGET/release/paneteam" LICENSE CHANGELOG.md docs/paneteam.schema.json "$folder"
          "$folder/paneteam" man >"$folder/paneteam.1"
          tar -czf "$folder.tar.gz" "$folder"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: paneteam-*.tar.gz
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum paneteam-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes paneteam-*.tar.gz SHA256SUMS
