#!/usr/bin/env bash
# Installs what scripts/test-interfaces.sh needs. What is already there is left alone.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=${CARGO_TARGET_DIR:-target}/interfaces-venv

missing=()
command -v "${CHROMIUM:-chromium}" >/dev/null || missing+=(chromium)
command -v "${LOCALC:-localc}" >/dev/null || missing+=(libreoffice-calc)
command -v npm >/dev/null || missing+=(npm)
if [ ${#missing[@]} -gt 0 ]; then
    command -v apt-get >/dev/null || { echo "Install these first: ${missing[*]}" >&2; exit 1; }
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
fi

[ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check -r tests/interfaces/requirements.txt

cd crates/tieout-serve
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
