"""The CPU's arithmetic peak, and the multiply-adds that our engine does for a review.

The count follows the engine, not the papers: no padding, the first convolution once for each distinct word, and a
backward pass only where there is a gradient. Additions, gates, pooling and the optimizer are work but not counted.
"""

import json
import subprocess
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import Any

from .measure import CORE_COUNT, run_reelsense
from .reviews import read_labelled


def measure_peaks(scratch_directory: Path, avx2: bool) -> dict[str, float]:
    """Multiply-adds a second in each number format, with every core busy at once."""
    program = scratch_directory / "peak"
    subprocess.run(["cc", "-O2", Path(__file__).with_name("peak.c"), "-o", program], check=True)
    processes = [subprocess.Popen([str(program), *["avx2"] * avx2], stdout=subprocess.PIPE) for _ in range(CORE_COUNT)]
    total: Counter[str] = Counter()
    for process in processes:
        total.update(json.loads(process.communicate()[0]))
    return dict(total)


def count_multiply_adds(
    layers: list[dict[str, Any]], lengths: list[int], distinct_word_count: int, updated_word_count: int | None
) -> float:
    """Counts for texts that share one word table. `updated_word_count` words get a gradient; None in prediction."""
    embedding, first, *rest = layers
    pass_count = 1 if updated_word_count is None else 3
    width = first["filters"]
    total = (distinct_word_count + 2 * (updated_word_count or 0)) * embedding["dim"] * first["width"] * width
    for layer, following in zip(rest, [*rest[1:], {}], strict=True):
        match layer["type"]:
            case "conv":
                forward = sum(lengths)
                backward = forward
                if following.get("type") == "global-max-pool":
                    backward = len(lengths)
                    if layer["width"] == 3 and width % 64 == 0:
                        # Two rows take four products in place of six.
                        forward = sum(-(-length // 2) for length in lengths) * 4 // 3
                total += (forward + (pass_count - 1) * backward) * width * layer["width"] * layer["filters"]
                width = layer["filters"]
            case "max-pool":
                lengths = [-(-length // layer["size"]) for length in lengths]
            case "lstm":
                units = layer["units"]
                directions = 1 + layer.get("bidirectional", False)
                total += pass_count * sum(lengths) * directions * 4 * units * (width + units)
                width = directions * units
            case "dense":
                total += pass_count * len(lengths) * width * layer.get("units", 2)
                width = layer.get("units", 2)
    return total


def count_per_review(model_file: Path, data: Path, training: bool) -> float:
    import reelsense

    recipe = json.loads(run_reelsense("info", model_file, "--json").stdout)["recipe"]
    model = reelsense.load(model_file)
    (texts, _) = read_labelled(data)

    def count_for_shard(texts: list[str]) -> float:
        docs = [model.encode(text)["ids"][0].tolist() for text in texts]
        distinct_word_count, updated_word_count = len({word for doc in docs for word in doc}), None
        if training:
            # A word has a contribution exactly where it has a gradient.
            words = [word for explanation in model.explain(texts) for word in explanation["words"]]
            updated_word_count = min(
                distinct_word_count, len({word["text"].lower() for word in words if word["contribution"]})
            )
        return count_multiply_adds(
            recipe["branch"][0]["layers"], [len(doc) for doc in docs], distinct_word_count, updated_word_count
        ) / len(texts)

    # Words are multiplied once a batch in training, and once by each thread in prediction.
    shard_size = recipe["training"]["batch"] if training else -(-len(texts) // CORE_COUNT)
    starts = range(0, len(texts), shard_size)[: 8 if training else 1]
    return mean(count_for_shard(texts[start : start + shard_size]) for start in starts)
