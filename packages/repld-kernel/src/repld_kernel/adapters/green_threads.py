"""Refuses the monkey-patching of gevent and eventlet, which would turn the kernel's own threads and locks green."""

from __future__ import annotations

from typing import Any, NoReturn


def adapt_gevent(monkey: Any) -> None:
    for name in dir(monkey):
        if name.startswith("patch_"):
            setattr(monkey, name, _refuse)


def adapt_eventlet(patcher: Any) -> None:
    patcher.monkey_patch = _refuse


def _refuse(*args: object, **options: object) -> NoReturn:
    raise RuntimeError(
        "Monkey-patching would hang the kernel, whose threads share the standard library with your code. "
        "Nothing was patched. Run this program with subprocess.run, or use green threads without patching."
    )
