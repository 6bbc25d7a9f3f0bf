#!/usr/bin/env bash
# Fetches what the tests of the model planner need: llama-server, and SmolLM2-135M-Instruct as a GGUF file.
# It does nothing if both are there. The tests look in the same folder.
set -euo pipefail

folder=${TIEOUT_TEST_LLM:-${XDG_CACHE_HOME:-$HOME/.cache}/tieout-tests/llm}
[ -x "$folder/llama-server" ] || "$(dirname "$0")/link-program.sh" llama-server 'llama.cpp=*=cpu*' "$folder"

if [ ! -s "$folder/model.gguf" ]; then
    python3 -m venv --clear "$folder/venv"
    "$folder/venv/bin/pip" install --quiet gguf huggingface_hub numpy
    "$folder/venv/bin/python" "$(dirname "$0")/smollm-to-gguf.py" HuggingFaceTB/SmolLM2-135M-Instruct "$folder/model.part"
    mv "$folder/model.part" "$folder/model.gguf"
    rm -rf "$folder/venv"
fi
