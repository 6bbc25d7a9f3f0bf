#!/usr/bin/env bash
# Tests the page, the HTTP API, MCP, the workbook and the wheel. Arguments go to pytest.
# It needs scripts/setup-tests.sh and a built `tieout`, which scripts/test.sh sees to.
set -euo pipefail
cd "$(dirname "$0")/.."
target=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)

TIEOUT=${TIEOUT:-$target/debug/tieout} "$target/tests-venv/bin/python" -m pytest --quiet tests/interfaces "$@"
