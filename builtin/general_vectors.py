"""Makes the general word vectors of `crates/vector-data` from Minish Lab's potion-base-32M (MIT license).

Usage: python builtin/general_vectors.py OUTPUT. It needs NumPy, `huggingface_hub` and `safetensors`.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file, save_file

REPOSITORY = "minishlab/potion-base-32M"
REVISION = "1e5a03f8eeb2c98b928fbbd846f22f816360919f"
# The source lists BERT's word pieces and then further words by frequency, and its dimensions by variance.
WORD_COUNT = 44_000
DIMENSION = 384
# The source's norms grow with a word's rarity. This power of them gives function words more weight, which helps on
# questions and intents.
NORM_EXPONENT = 0.6
# The step, in standard deviations, that minimizes the squared error of 16 uniform levels on a normal distribution.
QUANTIZATION_STEP = 0.335
# What the tokenizer can produce: a word, the continuation of one, or a punctuation mark.
TOKEN_PATTERN = re.compile(r"(##)?[a-z0-9]+|[!-&(-~£€]")


def load_source() -> tuple[list[str], np.ndarray]:
    tokenizer = Path(hf_hub_download(REPOSITORY, "tokenizer.json", revision=REVISION))
    token_ids = json.loads(tokenizer.read_text())["model"]["vocab"]
    vectors = load_file(hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION))["embeddings"]
    words = [word for word in sorted(token_ids, key=token_ids.get) if TOKEN_PATTERN.fullmatch(word)][:WORD_COUNT]
    return words, vectors[[token_ids[word] for word in words], :DIMENSION].astype(np.float32)


def quantize_vectors(vectors: np.ndarray) -> dict[str, np.ndarray]:
    """An element is `(code - 7.5) * row_scale * column_scale`. The low nibbles hold the first half of a row."""
    column_scales = vectors.std(0)
    standardized = vectors / column_scales
    row_scales = QUANTIZATION_STEP * np.sqrt((standardized**2).mean(1))
    codes = np.clip(np.rint(standardized / row_scales[:, None] + 7.5), 0, 15).astype(np.uint8)
    low, high = np.hsplit(codes, 2)
    return {"codes": low | high << 4, "row_scales": row_scales, "column_scales": column_scales}


def main(output: str) -> None:
    words, vectors = load_source()
    vectors *= np.linalg.norm(vectors, axis=1, keepdims=True) ** (NORM_EXPONENT - 1)
    lines = np.frombuffer("".join(f"{word}\n" for word in words).encode(), np.uint8)
    save_file(quantize_vectors(vectors) | {"words": lines}, output)


if __name__ == "__main__":
    main(*sys.argv[1:])
