# Builds the command and the wheel for each platform, and the npm package. A version tag also drafts a release that
# holds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    env:
      # The wheel is built in a container, which cannot share a target directory.
      REELSENSE_BIN: command/release/reelsense${{ matrix.suffix }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup update stable --no-self-update

      # A binary requires the glibc that it was linked against: 2.28 in this image, as for the wheels.
      - name: Build the command (Linux)
        if: runner.os == 'Linux'
        run: |
          docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/source" --workdir /source \
            --volume "$(rustc --print sysroot):/rust:ro" --env RUSTC=/rust/bin/rustc --env CARGO_HOME=/tmp/cargo \
            "quay.io/pypa/manylinux_2_28_${TARGET%%-*}" \
            /rust/bin/cargo build --release --locked --package reelsense-cli --target-dir command

      - name: Build the command (macOS, Windows)
        if: runner.os != 'Linux'
        run: cargo build --release --locked --package reelsense-cli --target-dir command

      - name: Test and package the command
        run: |
          "$REELSENSE_BIN" evaluate examples/reviews.csv
          mkdir dist "reelsense-$TARGET"
          cp "$REELSENSE_BIN" LICENSE crates/vector-data/NOTICE README.md "reelsense-$TARGET"
          tar -czf "dist/reelsense-$TARGET.tar.gz" "reelsense-$TARGET"

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --locked --out dist

      - name: Test the wheel
        run: |
          python -m pip install dist/*.whl pandas polars pyarrow pytest scikit-learn
          python -m pytest tests/python/test_api.py tests/python/test_sklearn.py

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist

  npm:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: "22"
      - run: rustup update stable --no-self-update
      - run: rustup target add wasm32-unknown-unknown
      - run: scripts/build-npm-package.sh

      - name: Test the package
        working-directory: ${{ runner.temp }}
        run: |
          npm install "$GITHUB_WORKSPACE"/target/npm/*.tgz
          node --input-type=module <<'SCRIPT'
          import assert from "node:assert/strict";
          import { load } from "reelsense";
          const model = await load();
          assert.equal(model.predict("A wonderful, moving film. I loved it.").prediction, "positive");
          assert.equal((await model.aspects("The food was delicious."))[0].term, "food");
          SCRIPT

      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: target/npm/*.tgz

  release:
    if: github.ref_type == 'tag'
    needs: [build, sdist, npm]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
