#!/usr/bin/env bash
# Fetches what the tests of the model planner need: llama-server, and SmolLM2-135M-Instruct as a GGUF file.
# It does nothing if both are there. The tests look in the same folder.
set -euo pipefail

folder=${TIEOUT_TEST_LLM:-${XDG_CACHE_HOME:-$HOME/.cache}/tieout-tests/llm}
mkdir -p "$folder"

if [ ! -x "$folder/llama-server" ]; then
    if ! server=$(command -v llama-server); then
        if ! command -v micromamba >/dev/null; then
            echo "Install llama.cpp, so that llama-server is on PATH, or install micromamba, which this script" >&2
            echo "uses to fetch it: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
            exit 1
        fi
        rm -rf "$folder/conda"
        micromamba create --quiet --yes --prefix "$folder/conda" --channel conda-forge 'llama.cpp=*=cpu*'
        server=$folder/conda/bin/llama-server
    fi
    ln -sf "$server" "$folder/llama-server"
fi

if [ ! -s "$folder/model.gguf" ]; then
    python3 -m venv --clear "$folder/venv"
    "$folder/venv/bin/pip" install --quiet gguf huggingface_hub numpy
    "$folder/venv/bin/python" "$(dirname "$0")/smollm-to-gguf.py" HuggingFaceTB/SmolLM2-135M-Instruct "$folder/model.part"
    mv "$folder/model.part" "$folder/model.gguf"
    rm -rf "$folder/venv"
fi
