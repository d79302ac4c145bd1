"""Label-preserving noise, as found in typed and badly decoded text."""

import re

from sampling import Sampler
from templates import TEMPLATES, draw_emoji

KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
ADJACENT_KEYS = {
    key: row[max(0, index - 1) : index] + row[index + 1 : index + 2]
    for row in KEYBOARD_ROWS
    for index, key in enumerate(row)
}
NEGATIVE_CONTRACTIONS = (
    "nt",
    "nt",
    " n't",
    " n't",
    "n t",
    "n' t",
    "n ' t",
    "n’t",
    "n`t",
    "n´t",
    "nâ€™t",
    "n?t",
    "n\ufffdt",
)
PROFANITY = re.compile(r"fuck|shit|bitch|\bass(?:hole)?\b", re.IGNORECASE)
PUNCTUATION = re.compile(r"[.,!;:]")


def misspell_word(word: str, sampler: Sampler) -> str:
    if len(word) < 5 or not word.isalpha():
        return word
    index = sampler.draw_integer(1, len(word) - 1)
    prefix = word[:index]
    letter = word[index]
    suffix = word[index + 1 :]
    return sampler.draw_item((
        prefix + suffix,
        prefix + letter * sampler.draw_item((2, 2, 3, 5)) + suffix,
        prefix + suffix[0] + letter + suffix[1:],
        prefix + sampler.draw_item("aeiou" if letter in "aeiou" else ADJACENT_KEYS.get(letter, letter)) + suffix,
    ))  # fmt: skip


def add_misspellings(text: str, sampler: Sampler) -> str:
    return " ".join(misspell_word(word, sampler) if sampler.draw_bool(0.35) else word for word in text.split(" "))


def add_slang(text: str, sampler: Sampler) -> str:
    slang = TEMPLATES["slang"]
    words = text.lower().split(" ")
    return " ".join(sampler.draw_item(slang[word]) if word in slang else word for word in words)


def add_hashtag(text: str, sampler: Sampler) -> str:
    """Join the last one to three words into a hashtag."""
    words = text.rstrip(".!? ").split(" ")
    count = sampler.draw_integer(1, 4)
    convert_case = sampler.draw_item((str.lower, str.capitalize))
    hashtag = "".join(convert_case(word.replace("'", "")) for word in words[-count:])
    return " ".join([*words[:-count], "#" + hashtag])


def change_case_and_punctuation(text: str, sampler: Sampler) -> str:
    return sampler.draw_item((str.lower, str.upper))(PUNCTUATION.sub("", text))


def add_noise(text: str, polarity: int, sampler: Sampler) -> str:
    """`polarity` (-1, 0 or 1) selects emoji that agree with the text."""
    text = text.replace("n't", sampler.draw_item(NEGATIVE_CONTRACTIONS))
    if PROFANITY.search(text):
        # Sites mask profanity, Steam with hearts.
        mask = sampler.draw_item("*♥")
        return PROFANITY.sub(lambda match: mask * len(match[0]), text)
    if sampler.draw_bool(0.08):
        return f"{text} {draw_emoji(polarity, sampler)}"
    operations = (add_misspellings, add_misspellings, add_misspellings, add_slang, add_slang, add_hashtag)
    return sampler.draw_item((*operations, change_case_and_punctuation))(text, sampler)
