"""How a web framework's app holds its configuration. A server keeps the app object, so that has to stay."""

from __future__ import annotations

from typing import Any


def take_over(served: Any, rebuilt: Any) -> None:
    """From now on the two are one app: with the routes of `rebuilt`, and what `served` gathered while it ran."""
    if hasattr(served, "url_map"):
        for rule in served.url_map.iter_rules():
            if _is_from_cell(view := served.view_functions.get(rule.endpoint)):
                rebuilt.url_map.add(rule.empty())
                rebuilt.view_functions[rule.endpoint] = view
        for name in ("config", "extensions"):
            for key, value in getattr(served, name).items():
                getattr(rebuilt, name).setdefault(key, value)
    else:
        rebuilt.router.routes += [
            each for each in served.router.routes if _is_from_cell(getattr(each, "endpoint", None))
        ]
        served.state._state.update(rebuilt.state._state)
        rebuilt.state = served.state
        for key, value in getattr(served, "dependency_overrides", {}).items():
            rebuilt.dependency_overrides.setdefault(key, value)
    served.__dict__ = rebuilt.__dict__


def _is_from_cell(function: object) -> bool:
    return getattr(function, "__module__", None) == "__main__"
