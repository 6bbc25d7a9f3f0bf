#!/usr/bin/env bash
# Lints the page and the Python code, then tests the page, the HTTP API, MCP, the workbook and the wheel.
# Run `cargo build --workspace` and scripts/setup-tests-interfaces.sh first. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
target=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)
python=$target/interfaces-venv/bin/python
code=(crates/tieout-py/python tests/interfaces scripts/load-test.py)

npm --prefix crates/tieout-serve run --silent lint
"$python" -m ruff check --quiet "${code[@]}"
"$python" -m ruff format --quiet --check "${code[@]}"
"$python" -m mypy --strict --no-error-summary crates/tieout-py/python/tieout scripts/load-test.py

TIEOUT=${TIEOUT:-$target/debug/tieout} "$python" -m pytest --quiet tests/interfaces "$@"
