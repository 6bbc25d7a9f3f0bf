#!/usr/bin/env bash
# Installs PostgreSQL's server programs. The tests start a server of their own, with a certificate from openssl.
set -euo pipefail

missing=()
[ -x "${PG_BIN:-}/initdb" ] || command -v initdb >/dev/null || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null ||
    missing+=(postgresql)
command -v openssl >/dev/null || missing+=(openssl)
"$(dirname "$0")/install-packages.sh" "${missing[@]}"
