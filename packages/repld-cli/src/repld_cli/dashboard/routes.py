"""The page's files and its API. No route runs code or answers a gate."""

from __future__ import annotations

import asyncio
import json
from os.path import basename, isfile
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from repld_cli.dashboard.board import Board
from repld_cli.dashboard.guard import API
from repld_cli.dashboard.poll import Poll, changes
from repld_cli.dashboard.views import kernel_names, latest_start
from repld_kernel.client import Client, restart
from repld_kernel.errors import RepldError
from repld_kernel.protocol import browser, wire
from repld_kernel.protocol.requests import GetStatus, Ping
from repld_kernel.records.parts import BUNDLE_TYPE, read_bundle

_BROWSER_ACTIONS: dict[str, type[wire.Request[browser.BrowserState]]] = {
    "connect": browser.ConnectBrowser,
    "disconnect": browser.DisconnectBrowser,
    "watch": browser.WatchTabs,
    "unwatch": browser.UnwatchTabs,
}
# Chrome may ask its user before it lets anyone connect.
_BROWSER_SECONDS = 90
_PING_SECONDS = 0.5


def application(first: Board, python: str | None) -> Starlette:
    api = _Api(first, python)
    routes = [
        Route("/changes", api.changes),
        Route("/tasks/{task_id}/output", api.output),
        Route("/tasks/{task_id}/pictures/{name}", api.picture),
        Route("/tasks/{task_id}/rich/{name}", api.rich),
        Route("/tasks/{task_id}/cancel", api.cancel, methods=["POST"]),
        Route("/kernel/start", api.start, methods=["POST"]),
        Route("/kernel/restart", api.restart, methods=["POST"]),
        Route("/browser/{action}", api.browser, methods=["POST"]),
    ]
    page = StaticFiles(directory=Path(__file__).with_name("page"), html=True)
    return Starlette(routes=[Mount(API, routes=routes), Mount("/", page)], exception_handlers={RepldError: _refuse})


class _Api:
    def __init__(self, first: Board, python: str | None) -> None:
        self._project = first.client.project
        self._python = python
        self._boards = {first.client.paths.kernel: first}

    def _board(self, request: Request) -> Board:
        """That of the kernel which the page shows."""
        name = request.headers.get("kernel", "")
        if name not in self._boards:
            if name not in kernel_names(self._project):
                raise RepldError(f"This project has no kernel named {name[:40]!r}.")
            self._boards[name] = Board(self._project, self._python, name)
        return self._boards[name]

    async def changes(self, request: Request) -> Response:
        board, query = self._board(request), request.query_params
        poll = Poll(
            since=_number(request, "since") or 0,
            panels=query.getlist("panel"),
            timeline={"cells": board.timelines.cells, "events": board.timelines.events}.get(query.get("timeline", "")),
            first=_number(request, "first"),
            search=query.get("search", ""),
            tab=query.get("tab", ""),
        )
        return _json(await changes(board, poll))

    async def output(self, request: Request) -> Response:
        return _json(await self._board(request).expanded_output(request.path_params["task_id"]))

    async def picture(self, request: Request) -> Response:
        task = await self._board(request).task(request.path_params["task_id"])
        for path in task["images"]:
            if basename(path) == request.path_params["name"] and isfile(path):
                return FileResponse(path)
        return _json({"error": "This picture is no longer kept."}, 404)

    async def rich(self, request: Request) -> Response:
        from repld_cli.dashboard.rich import rich_form  # late: its converters are slow to import

        task = await self._board(request).task(request.path_params["task_id"])
        for mark in task["marks"]:
            if basename(mark["forms"].get(BUNDLE_TYPE, "")) == request.path_params["name"]:
                bundle = await asyncio.to_thread(read_bundle, mark["forms"])
                return _json(await asyncio.to_thread(rich_form, bundle))
        return _json({"error": "This value is no longer kept."}, 404)

    async def cancel(self, request: Request) -> Response:
        return _json(await self._board(request).client.cancel(request.path_params["task_id"]))

    async def start(self, request: Request) -> Response:
        await self._board(request).client.start()
        self._board(request).outdate()
        return _json({})

    async def restart(self, request: Request) -> Response:
        """The page says what its user was told, and a restart that would cost more than that is refused."""
        board, keep = self._board(request), "lose" not in request.query_params
        if keep:
            status = await board.client.request(GetStatus())
            if latest_start(status) > (_number(request, "latest_start") or 0):
                raise RepldError("The kernel was not restarted, since it has started more work. Look, and try again.")
        elif await _answers(board.client):
            raise RepldError("The kernel was not restarted, since it answers again. A restart can keep its variables.")
        restarted = await restart(board.client, keep=keep, force=True)
        board.outdate()
        return _json({"report": restarted.report})

    async def browser(self, request: Request) -> Response:
        board, action = self._board(request), _BROWSER_ACTIONS.get(request.path_params["action"])
        if action is None:
            raise RepldError(f"The browser's actions are {', '.join(_BROWSER_ACTIONS)}.")
        # Waited for as a slow reply, since an overdue one has the client signal the kernel.
        state = await board.client.request(action(**wire.decode(await request.body())), wait=_BROWSER_SECONDS)
        board.outdate("browser")
        return _json(state)


async def _answers(client: Client) -> bool:
    try:
        await client.request(Ping(), patience=_PING_SECONDS)
    except RepldError:
        return False
    return True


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
