#!/usr/bin/env bash
# Builds the npm package, target/npm/reelsense-VERSION.tgz. Needs npm, and Rust's wasm32-unknown-unknown target.
#
#   scripts/build-npm-package.sh [--debug] [CARGO_OPTION]...
#
# --debug builds with the dev profile, which is quicker and checks for integer overflow. CARGO may name another cargo.
set -euo pipefail
cd "$(dirname "$0")/.."

profile=release
profile_directory=release
if [[ ${1:-} == --debug ]]; then
    profile=dev
    profile_directory=debug
    shift
fi

target=wasm32-unknown-unknown
cargo=${CARGO:-cargo}
"$cargo" build --locked --profile "$profile" --target "$target" --package reelsense-wasm "$@"

rm -rf target/npm
package=$PWD/target/npm/package
npm ci --prefix crates/wasm --silent
crates/wasm/node_modules/.bin/tsc --project crates/wasm --outDir "$package/dist"
cp "${CARGO_TARGET_DIR:-target}/$target/$profile_directory/reelsense_wasm.wasm" "$package/dist/reelsense.wasm"
# The models are separate files, so that a page fetches only those that it uses.
cp crates/sentiment-data/model.safetensors "$package/dist/sentiment.safetensors"
cp crates/aspect-data/model.safetensors "$package/dist/aspects.safetensors"
cp LICENSE crates/wasm/package.json "$package"
cp docs/javascript.md "$package/README.md"

package_id=$("$cargo" pkgid reelsense-wasm)
cd "$package"
npm pkg set "version=${package_id##*@}"
npm pack --silent --pack-destination ..
