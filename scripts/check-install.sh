#!/usr/bin/env bash
# Installs the last commit in three ways, and has each copy answer a question outside the checkout.
# Arguments go to `cargo install`, such as --debug. With the same CARGO_TARGET_DIR, the builds share their dependencies.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
cd "$place"
printf 'region,amount\nNorth,100\nSouth,70\nNorth,30\n' >orders.csv

answers() {
    "$1" ask orders.csv -q "total amount for North" --json | grep -q '"value":130'
    "$1" completions bash | grep -q -- --question
    echo "ok: $1"
}

git clone --quiet "$root" clone
cargo install --quiet --locked --git "file://$place/clone" tieout-cli --root from-git "$@"
answers from-git/bin/tieout

# No crate is in a registry yet, so each package takes the others from their unpacked packages.
(cd clone && cargo package --quiet --workspace --exclude tieout-py --no-verify --target-dir "$place/packed")
patches=()
for package in packed/package/*.crate; do
    [ "$(wc -c <"$package")" -le 10000000 ] || { echo "$package is over a registry's 10 MB" >&2; exit 1; }
    tar -xzf "$package"
    name=$(basename "$package" .crate)
    patches+=(--config "patch.crates-io.${name%-*}.path='$place/$name'")
done
cargo install --quiet --path tieout-cli-* --root from-package "${patches[@]}" "$@"
answers from-package/bin/tieout

python3 -m venv from-wheel
from-wheel/bin/pip install --quiet clone/crates/tieout-py
answers from-wheel/bin/tieout
