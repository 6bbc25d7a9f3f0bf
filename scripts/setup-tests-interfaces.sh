#!/usr/bin/env bash
# Installs what scripts/test-interfaces.sh needs, and the linters for Python and the page.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=${CARGO_TARGET_DIR:-target}/tests-venv

missing=()
command -v "${CHROMIUM:-chromium}" >/dev/null || missing+=(chromium)
command -v "${LOCALC:-localc}" >/dev/null || missing+=(libreoffice-calc)
command -v npm >/dev/null || missing+=(npm)
scripts/install-packages.sh "${missing[@]}"

[ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile -r tests/interfaces/requirements.txt

cd crates/tieout-serve
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
