"""Random sampling helpers. All of the generator uses the global generators seeded here."""

import random

import numpy as np


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)


def sample_bool(probability: float) -> bool:
    return random.random() < probability


def sample_log_uniform(low: float, high: float) -> float:
    return low * (high / low) ** random.random()


def sample_count(low: float, high: float) -> int:
    """Return a log-uniform integer in [low, high]."""
    return int(sample_log_uniform(low, max(low, high) + 1))


def sample_weighted[T](weights: dict[T, float]) -> T:
    return random.choices(list(weights), list(weights.values()))[0]
