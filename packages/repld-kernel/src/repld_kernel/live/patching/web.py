"""FastAPI, Starlette and Flask take no route back, so an app whose routes change is built again from its first line."""

from __future__ import annotations

from repld_kernel.live.reading.harmless import is_a

APP_CLASSES = ("FastAPI", "Starlette", "Flask")
_APPS = {"starlette.applications.Starlette", "flask.app.Flask"}
_ROUTERS = {"starlette.routing.Router", "flask.blueprints.Blueprint"}


def is_app(value: object) -> bool:
    return not _APPS.isdisjoint(_ancestry(value))


def is_router(value: object) -> bool:
    return not _ROUTERS.isdisjoint(_ancestry(value))


def _ancestry(value: object) -> list[str]:
    return [] if is_a(value, type) else [f"{each.__module__}.{each.__name__}" for each in type(value).__mro__]
