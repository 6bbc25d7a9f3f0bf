#!/usr/bin/env bash
# link-program.sh PROGRAM PACKAGE FOLDER: links a program into a folder, from PATH or else from its conda-forge package.
set -euo pipefail
program=$1 package=$2 folder=$3

mkdir -p "$folder"
if ! found=$(command -v "$program"); then
    if ! command -v micromamba >/dev/null; then
        echo "Put $program on PATH, or install micromamba, which this script uses to fetch it:" >&2
        echo "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
        exit 1
    fi
    rm -rf "$folder/conda"
    micromamba create --quiet --yes --prefix "$folder/conda" --channel conda-forge "$package"
    found=$folder/conda/bin/$program
fi
ln -sf "$found" "$folder/$program"
