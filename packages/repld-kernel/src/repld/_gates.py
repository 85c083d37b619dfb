from __future__ import annotations

from collections.abc import Coroutine, Iterable
from typing import Any

from repld._kernel import check_seconds, running_kernel
from repld_kernel.protocol.views import GateKind
from repld_kernel.work.gates import GateSurface


def ask(
    prompt: str,
    *,
    tab: GateSurface | None = None,
    default: str | None = None,
    timeout: float | None = None,
    secret: bool = False,
) -> Coroutine[Any, Any, str]:
    """Ask the human for text. After `timeout` seconds it gives `default`, or raises TimeoutError.

    A `secret` is typed without echo, is not recorded, and is masked wherever output repeats it.
    """
    if default is not None and not isinstance(default, str):
        raise TypeError(f"The default of ask() must be text, not {type(default).__name__}.")
    return _question("ask", prompt, [], tab, default, timeout, secret=bool(secret))


def confirm(
    prompt: str, *, tab: GateSurface | None = None, default: bool | None = None, timeout: float | None = None
) -> Coroutine[Any, Any, bool]:
    """Ask the human for a yes or a no. With a pinned `tab`, its pill shows the question too."""
    if default is not None and not isinstance(default, bool):
        raise TypeError(f"The default of confirm() must be True or False, not {default!r}.")
    return _question("confirm", prompt, [], tab, default, timeout)


def choose(
    prompt: str,
    options: Iterable[str],
    *,
    tab: GateSurface | None = None,
    default: str | None = None,
    timeout: float | None = None,
) -> Coroutine[Any, Any, str]:
    """Ask the human to pick one of `options`, and give that option."""
    listed = [] if isinstance(options, str) else list(options)
    if not listed or not all(isinstance(option, str) for option in listed):
        raise TypeError("choose() needs a list of one or more options, each of them text.")
    if default is not None and default not in listed:
        raise ValueError(f"The default {default!r} is not one of the options.")
    return _question("choose", prompt, listed, tab, default, timeout)


def _question(
    kind: GateKind,
    prompt: str,
    options: list[str],
    tab: GateSurface | None,
    default: object,
    timeout: float | None,
    *,
    secret: bool = False,
) -> Coroutine[Any, Any, Any]:
    if tab is not None and not hasattr(tab, "offer_gate"):
        raise TypeError(f"tab= needs a browser tab, not {type(tab).__name__}.")
    seconds = None if timeout is None else check_seconds("timeout", timeout, allow_zero=True)
    gates, text = running_kernel(kind).gates, str(prompt)
    return gates.question(kind, lambda: gates.open(kind, text, options, tab, default, seconds, secret=secret))
