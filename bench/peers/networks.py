"""The papers' networks in other frameworks, on every core. Token ids are ready before the clock starts.

Each function gives reviews a second for each way of running it. `model` is cnn7 or cnn-blstm.
"""

import os
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from ..measure import CORE_COUNT, measure_best_seconds
from ..reviews import read_labelled, tokenize

BATCH_SIZE = 128
# The vocabulary and the greatest length.
SHAPES = {"cnn-blstm": (20_000, 1000), "cnn7": (108_000, 1200)}


def encode_reviews(path: Path, model: str, count: int) -> tuple[list[list[int]], list[int]]:
    size, length = SHAPES[model]
    texts, labels = read_labelled(path)
    docs = [tokenize(text) for text in texts]
    common = Counter(word for doc in docs for word in doc).most_common(size - 2)
    index = {word: i + 2 for i, (word, _) in enumerate(common)}
    ids = [[index.get(word, 1) for word in doc[:length]] for doc in docs[:count]]
    return ids, [int(label == "positive") for label in labels[:count]]


def pad(docs: list[list[int]], length: int) -> Any:
    import numpy

    return numpy.array([doc + [0] * (length - len(doc)) for doc in docs])


def train_keras(path: Path, model: str) -> dict[str, float]:
    """As the papers wrote it: fixed padding and a dense optimizer."""
    import numpy
    from keras import Input, Sequential, layers

    size, length = SHAPES[model]
    if model == "cnn-blstm":
        optimizer = "rmsprop"
        stack = [layers.Embedding(size, 50), layers.Conv1D(64, 5), layers.LeakyReLU(), layers.MaxPooling1D(4)]
        stack += [layers.Dropout(0.25), layers.Bidirectional(layers.LSTM(128)), layers.Dense(128), layers.LeakyReLU()]
    else:
        optimizer = "adam"
        stack = [layers.Embedding(size, 256), *(layers.Conv1D(filters, 3, activation="relu") for filters in (128, 64))]
        stack += [layers.GlobalMaxPooling1D(), layers.Dense(50, activation="relu"), layers.Dropout(0.3)]
    net = Sequential([Input((length,), dtype="int32"), *stack, layers.Dense(2, activation="softmax")])
    net.compile(optimizer, "sparse_categorical_crossentropy")
    docs, labels = encode_reviews(path, model, 20 * BATCH_SIZE)
    x = pad(docs, length)
    y = numpy.array(labels)
    net.fit(x[: 2 * BATCH_SIZE], y[: 2 * BATCH_SIZE], batch_size=BATCH_SIZE, verbose=0)
    return {"Keras": len(x) / measure_best_seconds(lambda: net.fit(x, y, batch_size=BATCH_SIZE, verbose=0), 1)}


def train_torch(path: Path, model: str) -> dict[str, float]:
    """As an expert would tune it: length buckets, a sparse embedding, a fused optimizer, and bf16."""
    import torch

    from .torch_networks import NETWORKS

    rows = sorted(zip(*encode_reviews(path, model, 60 * BATCH_SIZE), strict=True), key=lambda row: len(row[0]))
    batches = []
    for start in range(0, len(rows), BATCH_SIZE):
        docs, labels = zip(*rows[start : start + BATCH_SIZE], strict=True)
        length = -(-len(docs[-1]) // 16) * 16  # few distinct shapes, so that oneDNN reuses its plans
        batches.append((torch.tensor(pad(list(docs), length)), torch.tensor(labels)))

    def measure_rate(number_format: str) -> float:
        net = NETWORKS[model](SHAPES[model][0])
        table, *dense = net.parameters()
        optimizers = [torch.optim.SparseAdam([table]), torch.optim.Adam(dense, fused=True)]

        def run_epoch() -> None:
            for x, y in batches:
                with torch.autocast("cpu", torch.bfloat16, enabled=number_format == "bf16"):
                    loss = torch.nn.functional.cross_entropy(net(x), y)
                net.zero_grad()
                loss.backward()
                for optimizer in optimizers:
                    optimizer.step()

        return len(rows) / measure_best_seconds(run_epoch, 2)

    formats = ["f32", "bf16"] if torch.ops.mkldnn._is_mkldnn_bf16_supported() else ["f32"]
    return {f"PyTorch {name}": measure_rate(name) for name in formats}


def predict_runtimes(path: Path, model: str) -> dict[str, float]:
    """Unpadded, one review a core."""
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic

    from .torch_networks import NETWORKS

    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # importing OpenVINO would report usage
    import openvino

    docs = [pad([doc], max(len(doc), 8)) for doc in encode_reviews(path, model, 10_000)[0]]

    def measure_rate(scorers: list[Callable[[Any], Any]]) -> float:
        def score_shard(core: int) -> list[Any]:
            return [scorers[core]({"ids": doc}) for doc in docs[core::CORE_COUNT]]

        # OpenVINO's bindings can deadlock when two threads make their first call at once.
        for scorer in scorers:
            scorer({"ids": docs[0]})
        with ThreadPoolExecutor(CORE_COUNT) as pool:
            return len(docs) / measure_best_seconds(lambda: list(pool.map(score_shard, range(CORE_COUNT))), 2)

    def measure_runtime_rate(file: str) -> float:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return measure_rate([partial(onnxruntime.InferenceSession(file, options).run, None)] * CORE_COUNT)

    with tempfile.TemporaryDirectory() as directory:
        f32 = f"{directory}/f32.onnx"
        int8 = f"{directory}/int8.onnx"
        net = NETWORKS[model](SHAPES[model][0]).eval()
        axes = {"ids": {1: "length"}}
        torch.onnx.export(net, (torch.tensor(docs[0]),), f32, input_names=["ids"], dynamic_axes=axes, dynamo=False)
        quantize_dynamic(f32, int8, op_types_to_quantize=["LSTM"] if model == "cnn-blstm" else ["Conv"])
        # OpenVINO chooses bf16 by the hardware, even where its kernels are held to less.
        precision_hint = {"INFERENCE_PRECISION_HINT": "f32"} if "ONEDNN_MAX_CPU_ISA" in os.environ else {}
        compiled = openvino.Core().compile_model(f32, "CPU", {"NUM_STREAMS": CORE_COUNT, **precision_hint})
        return {
            "ONNX Runtime f32": measure_runtime_rate(f32),
            "ONNX Runtime int8": measure_runtime_rate(int8),
            "OpenVINO": measure_rate([compiled.create_infer_request().infer for _ in range(CORE_COUNT)]),
        }
