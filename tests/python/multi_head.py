"""A recipe with a head for each task, and synthetic rows for it."""

RECIPE = """
training = { rate = 0.02, batch = 16, epochs = 12, calibrate = true }
heads = [
    { name = "side", no_opinion = { head = "mood", label = "neutral", threshold = 0.5 } },
    { name = "mood" },
    { name = "stars", task = "ordinal", column = "rating" },
    { name = "topics", task = "multi-label" },
    { name = "terms", task = "token-tags", inputs = ["tokens"] },
]

[[branch]]
name = "tokens"
layers = [
    { type = "embedding", dim = 16 },
    { type = "conv", filters = 16, width = 3, activation = "relu" },
    { type = "conv", filters = 16, width = 3, dilation = 2, residual = true, activation = "relu" },
]

[[branch]]
inputs = ["tokens"]
layers = [{ type = "global-max-pool" }]
"""
HEAD_NAMES = ["side", "mood", "stars", "topics", "terms"]
TEXTS = ["é front desk awful w1", "é chef superb w2", "é view there w3", None]

_OPINIONS = [("awful", "negative", 1), ("there", "neutral", 3), ("superb", "positive", 5)]
_SUBJECTS = [("soup", ["food"]), ("front desk", ["staff"]), ("chef", ["food", "staff"]), ("view", [])]


def generate_columns():
    """The texts and each head's targets. Each row lacks one target, and a neutral row has no side."""
    columns = {name: [] for name in ["text", "side", "mood", "rating", "topics", "terms"]}
    for row in range(600):
        opinion, mood, rating = _OPINIONS[row % 3]
        subject, topics = _SUBJECTS[row % 4]
        targets = [None if mood == "neutral" else mood, mood, rating, topics]
        targets.append([{"start": 2, "end": 2 + len(subject), "label": mood}])
        targets[row % 5] = None
        for column, value in zip(columns.values(), [f"é {subject} {opinion} w{row % 49}", *targets], strict=True):
            column.append(value)
    return columns


def convert_to_character_offsets(spans, text):
    """The command's spans, which have byte offsets, as Python gives them."""
    if spans is None:
        return None
    return [span | {key: len(text.encode()[: span[key]].decode()) for key in ("start", "end")} for span in spans]
