#!/usr/bin/env bash
# Builds the npm package for its tests, and tests the kernels for WebAssembly in Node and for Arm under qemu. Needs npm,
# and Debian's qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross. Uses rustup's targets where they are installed
# or can be added, and otherwise installs a conda-forge toolchain into CROSS_TOOLCHAIN (default: target/cross-toolchain).
set -euo pipefail
cd "$(dirname "$0")/.."

wasm=wasm32-unknown-unknown
arm=aarch64-unknown-linux-gnu
cargo=cargo
has_target() { [[ -d $(rustc --print target-libdir --target "$1") ]]; }
if ! { has_target "$wasm" && has_target "$arm"; } && ! timeout 120 rustup target add "$wasm" "$arm" 2>/dev/null; then
    toolchain=${CROSS_TOOLCHAIN:-$PWD/target/cross-toolchain}
    if [[ ! -x $toolchain/bin/cargo ]]; then
        micromamba create --yes --quiet --prefix "$toolchain" --channel conda-forge \
            rust=1.94 "rust-std-$wasm=1.94" "rust-std-$arm=1.94"
    fi
    cargo=$toolchain/bin/cargo
    export RUSTC=$toolchain/bin/rustc
fi

# That toolchain is one release older than the workspace's rust-version.
options=(--ignore-rust-version)
export CARGO_TARGET_DIR=target/cross

CARGO=$cargo scripts/build-npm-package.sh --debug "${options[@]}"

# Optimizing would take longer than these tests do.
options+=(--locked --package reelsense-nn --lib --config profile.dev.package.reelsense-nn.opt-level=0)
CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER="node ../../scripts/run-wasm-tests.mjs" \
    "$cargo" test "${options[@]}" --target "$wasm"

for package in gemm-common gemm-f32; do
    options+=(--config "profile.dev.package.$package.opt-level=0")
done
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -cpu max -L /usr/aarch64-linux-gnu"
"$cargo" test "${options[@]}" --target "$arm" kernels::tests::matmul
