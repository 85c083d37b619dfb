"""The page's files and its API. No route runs code or answers a gate."""

from __future__ import annotations

import asyncio
import json
import os
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from repld_cli.dashboard.board import Board
from repld_cli.dashboard.guard import API
from repld_cli.dashboard.output import EXPANDED_CHARS, file_name, output_of
from repld_cli.dashboard.poll import Poll, changes
from repld_cli.dashboard.rich import rich_form
from repld_kernel.errors import RepldError
from repld_kernel.protocol import browser, wire
from repld_kernel.records.parts import BUNDLE_TYPE, read_bundle

_BROWSER_ACTIONS: dict[str, type[wire.Request[browser.BrowserState]]] = {
    "connect": browser.ConnectBrowser,
    "disconnect": browser.DisconnectBrowser,
    "watch": browser.WatchTabs,
    "unwatch": browser.UnwatchTabs,
}
# Chrome may ask its user before it lets anyone connect.
_BROWSER_SECONDS = 90


def application(board: Board) -> Starlette:
    api = _Api(board)
    routes = [
        Route("/changes", api.changes),
        Route("/tasks/{task_id}/output", api.output),
        Route("/tasks/{task_id}/pictures/{name}", api.picture),
        Route("/tasks/{task_id}/rich/{name}", api.rich),
        Route("/tasks/{task_id}/cancel", api.cancel, methods=["POST"]),
        Route("/kernel/start", api.start, methods=["POST"]),
        Route("/browser/{action}", api.browser, methods=["POST"]),
    ]
    page = StaticFiles(directory=Path(__file__).with_name("page"), html=True)
    return Starlette(routes=[Mount(API, routes=routes), Mount("/", page)], exception_handlers={RepldError: _refuse})


class _Api:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._timelines = {"cells": board.timelines.cells, "events": board.timelines.events}

    async def changes(self, request: Request) -> Response:
        query = request.query_params
        poll = Poll(
            since=_number(request, "since") or 0,
            panels=query.getlist("panel"),
            timeline=self._timelines.get(query.get("timeline", "")),
            first=_number(request, "first"),
            search=query.get("search", ""),
        )
        return _json(await changes(self._board, poll))

    async def output(self, request: Request) -> Response:
        task = await self._board.task(request.path_params["task_id"])
        return _json(await asyncio.to_thread(output_of, task, EXPANDED_CHARS))

    async def picture(self, request: Request) -> Response:
        task = await self._board.task(request.path_params["task_id"])
        for path in task["images"]:
            if file_name(path) == request.path_params["name"] and os.path.isfile(path):
                return FileResponse(path)
        return _json({"error": "This picture is no longer kept."}, 404)

    async def rich(self, request: Request) -> Response:
        task = await self._board.task(request.path_params["task_id"])
        for mark in task["marks"]:
            if file_name(mark["forms"].get(BUNDLE_TYPE, "")) == request.path_params["name"]:
                bundle = await asyncio.to_thread(read_bundle, mark["forms"])
                return _json(await asyncio.to_thread(rich_form, bundle))
        return _json({"error": "This value is no longer kept."}, 404)

    async def cancel(self, request: Request) -> Response:
        return _json(await self._board.client.cancel(request.path_params["task_id"]))

    async def start(self, request: Request) -> Response:
        await self._board.client.start()
        self._board.outdate()
        return _json({})

    async def browser(self, request: Request) -> Response:
        action = _BROWSER_ACTIONS.get(request.path_params["action"])
        if action is None:
            raise RepldError(f"The browser's actions are {', '.join(_BROWSER_ACTIONS)}.")
        # Waited for as a slow reply, since an overdue one has the client signal the kernel.
        state = await self._board.client.request(action(**wire.decode(await request.body())), wait=_BROWSER_SECONDS)
        self._board.outdate("browser")
        return _json(state)


def _number(request: Request, name: str) -> int | None:
    text = request.query_params.get(name)
    if text is not None and not (text.isdecimal() and len(text) < 20):
        raise RepldError(f"`{name}` must be a whole number.")
    return None if text is None else int(text)


def _json(value: Any, status: int = 200) -> Response:
    """In ASCII, which can carry the lone surrogates that UTF-8 cannot."""
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")


async def _refuse(request: Request, error: Exception) -> Response:
    return _json({"error": str(error)}, 400)
