name: build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rustfmt,clippy
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run

  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - run: cargo install --locked --path . --root dist
      - name: Make a map
        run: |
          dist/bin/umapscope devices
          dist/bin/umapscope embed assets/digits.csv -o map.csv --plot map.png --project map.umapscope
          dist/bin/umapscope transform map.umapscope assets/digits.csv -o placed.csv
      - name: Pack
        run: |
          cp -r README.md LICENSE-* docs assets dist
          tar -czf "umapscope-$RUNNER_OS.tar.gz" -C dist bin README.md LICENSE-MIT LICENSE-APACHE docs assets
      - uses: actions/upload-artifact@v4
        with:
          name: umapscope-${{ runner.os }}
          path: umapscope-*.tar.gz
