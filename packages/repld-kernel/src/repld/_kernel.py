from __future__ import annotations

import math

from repld_kernel.handle import Kernel


def running_kernel(feature: str) -> Kernel:
    if Kernel.active is None:
        raise RuntimeError(f"repld.{feature} works only in a repld kernel, not in a script or a child process.")
    return Kernel.active


def check_seconds(name: str, value: object, *, allow_zero: bool) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise TypeError(f"{name} must be a number of seconds, not {type(value).__name__}.")
    if not math.isfinite(value) or value < 0 or (value == 0 and not allow_zero):
        raise ValueError(f"{name} must be {'zero or more' if allow_zero else 'more than zero'} seconds, not {value}.")
    return float(value)
