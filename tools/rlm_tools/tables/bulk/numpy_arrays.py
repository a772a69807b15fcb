"""Between numpy's arrays and the plain ones that a sandbox can use."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np


def as_array(kind: str, numbers: Any) -> Any:
    packed = array(kind)
    packed.frombytes(np.ascontiguousarray(numbers, dtype=kind).view(np.uint8).data)
    return packed


def as_numpy(codes: Sequence[int]) -> Any:
    if isinstance(codes, range):
        return np.arange(codes.start, codes.stop, dtype=np.intc)
    return np.frombuffer(codes, np.uint8) if isinstance(codes, bytes) else np.asarray(codes)
