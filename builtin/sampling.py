"""Random sampling whose results are the same in every Python version."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Sampler:
    """Uses only `Random.random`, the one method whose sequence Python guarantees for a given seed."""

    def __init__(self, seed: int) -> None:
        self.draw_uniform = Random(seed).random

    def draw_bool(self, probability: float) -> bool:
        return self.draw_uniform() < probability

    def draw_integer(self, start: int, stop: int) -> int:
        """Return an integer in `start..stop`, excluding `stop`."""
        return start + int(self.draw_uniform() * (stop - start))

    def draw_count(self, mean: float) -> int:
        """Round `mean` up or down at random, preserving its expected value."""
        return int(mean + self.draw_uniform())

    def draw_item(self, items: Sequence[T]) -> T:
        return items[int(self.draw_uniform() * len(items))]
