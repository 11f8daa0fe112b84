"""The seeds that scikit-learn would draw from a ``random_state``."""

import threading
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

_END = 2**31 - 1
_reused = threading.local()


def draw_seed(random_state: Any) -> int:
    return _generator(random_state).randint(_END)


def draw_class_seeds(random_state: Any, n_classes: int) -> list[int]:
    """The seed of each function of an SGD classifier."""
    if n_classes > 2:
        seeds = _generator(random_state).randint(_END, size=n_classes).tolist()
        return [_second_draw(seed) for seed in seeds]
    return [_second_draw(random_state)]


def _second_draw(random_state: Any) -> int:
    generator = _generator(random_state)
    generator.randint(1, _END)
    return generator.randint(_END)


def _generator(random_state: Any) -> np.random.RandomState:
    """Valid until this thread's next call: a new generator would take longer than a small fit."""
    if not isinstance(random_state, int | np.integer):
        return check_random_state(random_state)  # type: ignore[no-any-return]
    if not hasattr(_reused, "generator"):
        _reused.generator = np.random.RandomState()
    generator: np.random.RandomState = _reused.generator
    generator.seed(random_state)
    return generator
