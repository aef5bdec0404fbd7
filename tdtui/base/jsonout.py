"""Strict JSON."""

import json
import math
from typing import Any

import numpy as np


def to_json(value: Any) -> str:
    """Arrays become lists, and numbers that are not finite become null."""
    return json.dumps(_plain(value), allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "f" and not (finite := np.isfinite(value)).all():
            return np.where(finite, value.astype(object), np.array(None)).tolist()
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
