#!/usr/bin/env bash
# Installs SeaweedFS, the S3 server that the cluster's tests start, unless it is there. The tests look in the same folder.
set -euo pipefail

case $(uname) in
Darwin) folder=$HOME/Library/Caches/tieout-tests/s3 ;;
*) folder=${XDG_CACHE_HOME:-$HOME/.cache}/tieout-tests/s3 ;;
esac
[ -x "$folder/weed" ] || "$(dirname "$0")/link-program.sh" weed seaweedfs "$folder"
