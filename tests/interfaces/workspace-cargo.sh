#!/usr/bin/env bash
# Cargo for maturin. Built alone, the package could get other features than the workspace, and a second DataFusion.
unset CARGO
[ "$1" != rustc ] || set -- build --locked --workspace --all-features --lib --message-format json-render-diagnostics
exec cargo "$@"
