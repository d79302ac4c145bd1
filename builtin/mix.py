"""The settings of mix.toml, which documents each field."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

DEFAULT_MIX_PATH = Path(__file__).with_name("mix.toml")


@dataclass
class SetMix:
    share: float
    weight: float
    noise_share: float = 0.0


@dataclass
class TemplateMix:
    count: int
    weight: float


@dataclass
class Mix:
    seed: int
    gold_share: float
    neutral_shrinkage: float
    balance_exponent: float
    length_exponent: float
    length_weight_range: list[float]
    source_weights: dict[str, float]
    text_sets: dict[str, SetMix]
    written: SetMix
    templates: dict[str, TemplateMix]
    aspect_sets: dict[str, SetMix]


def read_mix(path: Path) -> Mix:
    settings = tomllib.loads(path.read_text(encoding="utf8"))
    for table, entry_type in (("text_sets", SetMix), ("templates", TemplateMix), ("aspect_sets", SetMix)):
        settings[table] = {name: entry_type(**entry) for name, entry in settings[table].items()}
    settings["written"] = SetMix(**settings["written"])
    return Mix(**settings)
