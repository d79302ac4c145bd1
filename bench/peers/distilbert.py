"""Hugging Face's default sentiment model, for a runtime other than PyTorch."""

from pathlib import Path

REPOSITORY = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def encode_texts(texts: list[str]) -> list[list[int]]:
    """The ids of each text's first 512 word pieces."""
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(REPOSITORY)(texts, truncation=True)["input_ids"]


def export_onnx(directory: Path) -> dict[str, str]:
    """Writes the model in f32 and in int8, and returns the name of each file."""
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModelForSequenceClassification

    files = {"f32": "distilbert-f32.onnx", "int8": "distilbert-int8.onnx"}
    model = AutoModelForSequenceClassification.from_pretrained(REPOSITORY, attn_implementation="eager").eval()
    # The example has padding, so that the trace keeps the mask.
    ids = torch.tensor([[101, 2204, 102], [101, 102, 0]])
    input_names = ["input_ids", "attention_mask"]
    torch.onnx.export(
        model,
        (ids, (ids != 0).long()),
        directory / files["f32"],
        input_names=input_names,
        output_names=["logits"],
        dynamic_axes={name: {0: "batch", 1: "length"} for name in input_names},
        dynamo=False,
    )
    quantize_dynamic(directory / files["f32"], directory / files["int8"])
    return files
