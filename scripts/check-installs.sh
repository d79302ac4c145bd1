#!/usr/bin/env bash
# Installs the last commit in each of the five ways, outside the checkout, and tests each result.
#
#   scripts/check-installs.sh [--debug]
#
# --debug builds without optimization, which is much quicker. Set CARGO_TARGET_DIR to keep the build between runs.
set -euo pipefail

cargo_profile=()
if [[ ${1:-} == --debug ]]; then
    cargo_profile=(--debug)
    # Packaged crates lose the workspace's profile, and a different one would rebuild every dependency.
    export CARGO_PROFILE_DEV_DEBUG=false MATURIN_PEP517_ARGS="--profile dev"
fi

repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
work_directory=$(mktemp -d)
server_pid=
trap '[[ -z $server_pid ]] || kill "$server_pid"; rm -rf "$work_directory"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$work_directory/target}
cd "$work_directory"
git clone --quiet "$repository" source
git -C source checkout --quiet -B checked
url=file://$work_directory/source
cp source/examples/reviews.csv .
positive_text="A wonderful, moving film. I loved it."

# The built-in models, a recipe and the web page must each be inside what was installed.
check_command() {
    local port
    "$1" predict "$positive_text" --format csv | grep ",positive," >/dev/null
    "$1" predict "The food was delicious." --aspects --format jsonl | grep '"term":"food"' >/dev/null
    "$1" train reviews.csv -o trained.safetensors --preset cnn7 --epochs 1 --quiet >/dev/null
    "$1" predict -i reviews.csv -m trained.safetensors -o scored.csv --quiet
    rm trained.safetensors scored.csv
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    "$1" serve --port "$port" 2>/dev/null &
    server_pid=$!
    curl --silent --fail --retry 30 --retry-delay 1 --retry-connrefused "http://127.0.0.1:$port/" |
        grep --ignore-case "<!doctype html" >/dev/null
    kill "$server_pid"
    wait "$server_pid"
    server_pid=
}

check_cargo_install() {
    local name=$1
    shift
    cargo install --quiet ${cargo_profile[@]+"${cargo_profile[@]}"} --root "$name" "$@"
    check_command "$name/bin/reelsense"
    echo "ok: $name"
}

check_pip_install() {
    python3 -m venv "$1"
    "$1/bin/pip" install --quiet "$2"
    check_command "$1/bin/reelsense"
    "$1/bin/python" -c 'import sys, reelsense; assert reelsense.load().predict_proba(sys.argv[1])[1] > 0.5' "$positive_text"
    echo "ok: $1"
}

check_cargo_install cargo-git --locked --git "$url" reelsense-cli
check_pip_install pip-git "git+$url"

python3 -m venv tools
tools/bin/pip install --quiet maturin
tools/bin/pip wheel --quiet --no-deps --wheel-dir dist ./source
(cd source && ../tools/bin/maturin sdist --out ../dist >/dev/null)
(cd source && cargo package --quiet --workspace --no-verify --target-dir ../packaged)
# From here on, a file missing from a package causes a failure.
rm -rf source

check_pip_install pip-wheel dist/*-abi3-*.whl
check_pip_install pip-sdist dist/*.tar.gz

patches=()
for crate in packaged/package/*.crate; do
    (($(wc -c <"$crate") <= 10000000)) || { echo "$crate exceeds the 10 MB limit of a published crate" >&2; exit 1; }
    tar -xzf "$crate"
    directory=$(basename "$crate" .crate)
    [[ $directory == reelsense-cli-* || $directory == reelsense-python-* ]] ||
        patches+=(--config "patch.crates-io.${directory%-*}.path='$work_directory/$directory'")
done
check_cargo_install cargo-packages "${patches[@]}" --path reelsense-cli-*
