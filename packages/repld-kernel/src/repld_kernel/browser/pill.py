"""The badge on a pinned tab, where the human can answer that tab's gates."""

from __future__ import annotations

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import NamedTuple

from repld_kernel.browser import limits, scripts
from repld_kernel.browser.capture.reporter import Reporter
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import BrowserError, Refused
from repld_kernel.browser.globs import origin_of
from repld_kernel.browser.page import ENDED, Page
from repld_kernel.browser.page_values import marked
from repld_kernel.browser.worker import Worker
from repld_kernel.records.preview import one_line
from repld_kernel.work.gates import Gate, Gates

_BEAT_SECONDS = 5
# A kernel that dies cannot take its pill down, so one that is not drawn again takes itself down.
_LEASE_SECONDS = 20
_TOP_LAYERS = 12


class Pin(NamedTuple):
    origin: str
    reason: str
    guard_unload: bool


class Pill:
    """The kernel's lock guards `pin` and the gates, since gates open and close on any thread."""

    def __init__(self, page: Page, gates: Gates, worker: Worker, reporter: Reporter) -> None:
        self.pin: Pin | None = None
        self._kernel_gates = gates
        self._worker = worker
        self._reporter = reporter
        self._page = page
        self._gates: dict[str, Gate] = {}
        self._holds = Counter[str]()
        self._stale = asyncio.Event()
        self._drawing = asyncio.Lock()
        self._keeper: asyncio.Task[None] | None = None
        page.subscribe(self._on_event)

    async def show(self, reason: str, guard_unload: bool) -> None:
        page = self._page
        await page.session.call("Runtime.addBinding", name=page.world, executionContextName=page.world)
        page.claimed = True
        with self._kernel_gates.lock:
            self.pin = Pin(origin_of(page.url), reason, guard_unload)
        self._keeper = self._keeper or self._worker.start(self._keep_drawn())
        with suppress(Refused):  # it is navigating, and the next document gets the pill
            await self._draw()

    async def hide(self) -> None:
        if self.pin:
            self.drop(None)
            with suppress(BrowserError, TimeoutError):  # the lease takes it down instead
                await asyncio.wait_for(self._draw(), 1)

    def drop(self, cause: str | None) -> None:
        """Unpin. Each open gate falls back on its other surfaces, and a `cause` is pushed as `pin_lost`."""
        with self._kernel_gates.lock:
            if self.pin is None:
                return
            self.pin = None
            if cause:
                content = f"The pin on tab {self._page.name} is lost: it {cause}."
                self._reporter.emit("pin_lost", content, target=self._page.id)
            for gate in self._gates.values():
                gate.on_pill = False
                self._kernel_gates.announce(gate)
            self._gates.clear()
        if self._keeper:
            self._keeper.cancel()
            self._keeper = None

    def offer_gate(self, gate: Gate) -> bool:
        if self.pin is None:
            return False
        self._gates[gate.id] = gate
        gate.future.add_done_callback(lambda _: self._forget(gate))
        self._worker.soon(self._stale.set)
        return True

    def unguarded(self) -> AbstractAsyncContextManager[None]:
        """The guard is against the human's slips, and a navigation that we cause is meant."""
        return self._holding("unguarded")

    def inert(self) -> AbstractAsyncContextManager[None]:
        """Our input is as trusted as the human's, so the pill takes none while ours is sent."""
        return self._holding("inert")

    def _on_event(self, session: Session, method: str, params: Json) -> None:
        if method == "Runtime.bindingCalled":
            self._on_binding(params)
        elif method == "Page.frameNavigated" and params["frame"]["id"] == self._page.target_id:
            self._on_navigation(self._page.url)
        elif method == "Inspector.targetCrashed" and session is self._page.session:
            self.drop("crashed")
        elif method == "DOM.topLayerElementsUpdated" and self._gates:
            self._stale.set()
        elif method == ENDED:
            self.drop(None if params["expected"] else params["reason"])

    def _on_navigation(self, url: str) -> None:
        if self.pin and origin_of(url) != self.pin.origin:
            self.drop(f"went to {marked(one_line(origin_of(url) or url, 120))}")
        self._stale.set()

    def _on_binding(self, params: Json) -> None:
        if params["name"] != self._page.world:
            return
        gate_id, choice = json.loads(params["payload"])
        with self._kernel_gates.lock:
            gate = self._gates.get(gate_id)
            if gate and gate.state == "open":
                self._kernel_gates.answer(gate.id, _choices(gate)[choice], "pill")

    @asynccontextmanager
    async def _holding(self, state: str) -> AsyncIterator[None]:
        self._holds[state] += 1
        try:
            if self.pin:
                with suppress(Refused):  # the next document's pill starts in this state
                    await self._draw()
            yield
        finally:
            self._holds[state] -= 1
            self._stale.set()

    def _forget(self, gate: Gate) -> None:
        with self._kernel_gates.lock:
            self._gates.pop(gate.id, None)
        self._worker.soon(self._stale.set)

    async def _keep_drawn(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_BEAT_SECONDS):
                    await self._stale.wait()
            self._stale.clear()
            with suppress(BrowserError):  # the next beat tries again
                await self._draw()

    async def _draw(self) -> None:
        async with self._drawing:
            await self._draw_on(self._page)

    async def _draw_on(self, page: Page) -> None:
        world = await page.session.call("Page.createIsolatedWorld", frameId=page.target_id, worldName=page.world)
        context = {"executionContextId": world["executionContextId"]}
        with scripts.object_group([page.session]) as group:
            layers = await self._top_layer(context | {"objectGroup": group}) if self._gates else []
            reply = await page.session.call(
                "Runtime.callFunctionOn",
                functionDeclaration=scripts.source("pill.js"),
                arguments=[{"value": self._view()}, *layers],
                **context,
            )
            scripts.result_of(reply)

    async def _top_layer(self, where: Json) -> list[Json]:
        """A script cannot learn the order of the page's modals and popovers, nor find those in closed shadow roots."""
        call = self._page.session.call
        await call("DOM.getDocument", depth=0)
        layers = []
        for node in (await call("DOM.getTopLayerElements"))["nodeIds"][-_TOP_LAYERS:]:
            with suppress(Refused):  # it has gone, or is in a frame
                found = (await call("DOM.resolveNode", nodeId=node, **where))["object"]
                if "objectId" in found and not found["description"].startswith("::"):
                    layers.append({"objectId": found["objectId"]})
        return layers

    def _view(self) -> Json | None:
        with self._kernel_gates.lock:
            if self.pin is None:
                return None
            return {
                "origin": self.pin.origin,
                "reason": self.pin.reason,
                "guard": self.pin.guard_unload and not self._holds["unguarded"],
                "gates": [
                    {"id": each.id, "prompt": each.prompt, "choices": _choices(each)} for each in self._gates.values()
                ],
                "inert": self._holds["inert"] > 0,
                "binding": self._page.world,
                "leaseMs": _LEASE_SECONDS * 1000,
                "settleMs": limits.SETTLE_SECONDS * 1000,
                "css": scripts.source("pill.css"),
            }


def _choices(gate: Gate) -> list[str]:
    return ["Yes", "No"] if gate.kind == "confirm" else gate.options
