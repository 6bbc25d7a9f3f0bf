#!/usr/bin/env python3
"""Distil static word vectors from all-MiniLM-L6-v2, for tieout-lang.

    pip install huggingface_hub numpy onnxruntime
    scripts/distill-vectors.py crates/tieout-lang/data

Writes words.txt (sorted, one word a line) and vectors.bin (DIMENSIONS signed bytes a word, unit length times 127).
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

REPO = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 128
BATCH = 512


def encode(session: onnxruntime.InferenceSession, rows: list[list[int]]) -> np.ndarray:
    ids = np.array(rows, dtype=np.int64)
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return np.asarray(session.run(None, feed)[0].mean(axis=1))


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def main(folder: Path) -> None:
    vocabulary = json.loads(Path(hf_hub_download(REPO, "tokenizer.json")).read_text())["model"]["vocab"]
    words = sorted(word for word in vocabulary if word.isascii() and word.isalpha() and len(word) > 1)
    rows = [[vocabulary["[CLS]"], vocabulary[word], vocabulary["[SEP]"]] for word in words]
    session = onnxruntime.InferenceSession(hf_hub_download(REPO, "onnx/model.onnx"))
    vectors = unit(np.concatenate([encode(session, rows[at : at + BATCH]) for at in range(0, len(rows), BATCH)]))
    vectors -= vectors.mean(axis=0)
    _, axes = np.linalg.eigh(vectors.T @ vectors)
    reduced = unit(vectors @ axes[:, -DIMENSIONS:])
    (folder / "words.txt").write_text("\n".join(words) + "\n")
    (folder / "vectors.bin").write_bytes(np.round(reduced * 127).astype(np.int8).tobytes())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
