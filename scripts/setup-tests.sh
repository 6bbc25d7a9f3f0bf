#!/usr/bin/env bash
# Installs what the build, the linters and the tests need. Each part leaves alone what is already there.
set -euo pipefail
cd "$(dirname "$0")/.."

command -v cargo >/dev/null || { echo "Install Rust first: https://rustup.rs" >&2; exit 1; }
missing=()
command -v cc >/dev/null || missing+=(build-essential)
[ "$(uname)" != Linux ] || pkg-config --exists openssl 2>/dev/null || missing+=(pkg-config libssl-dev)
python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv python3-dev)
scripts/install-packages.sh "${missing[@]}"

for part in scripts/setup-tests-*.sh; do
    bash "$part"
done
