"""What follows the type in `Annotated[...]`: a description, a default and checks."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from repld_gist.tools.shapes import NUMBER_BOUNDS, TEXT_BOUNDS, Shape, Union, bounds_for
from repld_kernel.errors import RepldError
from repld_kernel.gists.signatures import models

_BOUNDS = NUMBER_BOUNDS.keys() | TEXT_BOUNDS.keys()


class Notes:
    def __init__(self, notes: Iterable[Any]) -> None:
        self.description = ""
        self.default: Any = ...
        self.supply: Callable[[], Any] | None = None
        """Gives the default of a `Field(...)`, if it has one."""
        self.checks: list[Any] = []
        """What pydantic, or the `annotated_types` that it shares, would hold a value to."""
        for note in notes:
            if models.is_field(note):
                self._add_field(note)
            elif isinstance(text := getattr(note, "documentation", note), str):  # a string, or `Doc`
                self.description = text.strip()
            elif models.is_check(note):
                self.checks.append(note)

    def described(self, shape: Shape) -> Shape:
        return replace(shape, description=self.description) if self.description else shape

    def bounded(self, shape: Shape, failure: Exception | None) -> Shape:
        """Do without pydantic, which is missing or gave this `failure`. That takes checks that are plain limits."""
        bounds: dict[str, Any] = {}
        for check in self.checks:
            limits = models.settings_of(check)
            if not limits or limits.keys() - _BOUNDS:
                raise RepldError(str(failure or f"{check!r} needs pydantic 2; import it in the gist."))
            bounds |= limits
        bounded = _with_bounds(shape, bounds)
        if bounds and bounded == shape:
            raise RepldError(str(failure or f"its type has no use for {', '.join(bounds)}."))
        return bounded

    def _add_field(self, field: Any) -> None:
        self.description = (field.description or self.description).strip()
        self.checks += models.checks_of(field)
        if field.default_factory is not None:
            self.supply = field.default_factory
        elif models.has_default(field):
            self.default, self.supply = field.default, lambda: copy.deepcopy(field.default)


def _with_bounds(shape: Shape, bounds: dict[str, Any]) -> Shape:
    if isinstance(shape, Union):
        return replace(shape, options=tuple(_with_bounds(option, bounds) for option in shape.options))
    return replace(shape, bounds=shape.bounds | {name: bounds[name] for name in bounds_for(shape) if name in bounds})
