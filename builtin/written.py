"""The model-written, model-labelled sentences of written/: opinions that the corpus seldom labels on their own.

Each line is a label from LABEL_BY_MARK, a space and a text.
"""

from pathlib import Path

from corpus import Row

WRITTEN_DIRECTORY = Path(__file__).with_name("written")
LABEL_BY_MARK = {"-": "negative", "0": "neutral", "+": "positive", "~": "mixed"}
# Adjacent lines are often minimal pairs, so whole blocks are held out.
BLOCK_LINE_COUNT = 12
VALIDATION_BLOCK_INTERVAL = 20


def read_written_rows(split: str) -> list[Row]:
    """`split` is "train" or "validation"."""
    rows = []
    for path in sorted(WRITTEN_DIRECTORY.glob("*.txt")):
        for index, line in enumerate(path.read_text(encoding="utf8").splitlines()):
            is_validation = index // BLOCK_LINE_COUNT % VALIDATION_BLOCK_INTERVAL == VALIDATION_BLOCK_INTERVAL - 1
            if is_validation == (split == "validation"):
                rows.append(Row(f"written-{path.stem}", line[2:], LABEL_BY_MARK[line[0]]))
    return rows
