#!/usr/bin/env bash
# Installs what is missing, then runs every test. A test that lacks a server or a program fails: none is skipped.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup-tests.sh
failed=()
cargo test --locked --workspace --all-features --no-fail-fast || failed+=(Rust)
for suite in scripts/test-*.sh; do
    bash "$suite" || failed+=("$suite")
done

if [ ${#failed[@]} -gt 0 ]; then
    echo "Failed: ${failed[*]}" >&2
    exit 1
fi
echo "All tests passed."
