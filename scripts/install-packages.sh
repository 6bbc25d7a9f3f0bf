#!/usr/bin/env bash
# Installs these Debian packages, if any. Where there is no apt-get it names them and fails.
set -euo pipefail
[ $# -gt 0 ] || exit 0
command -v apt-get >/dev/null || { echo "Install these first (Debian's names): $*" >&2; exit 1; }

echo "Installing $*" >&2
as_root=(env DEBIAN_FRONTEND=noninteractive)
[ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >/dev/null
