"""Drags with the pointer. If the page starts a native drag of it, that is carried to the target instead."""

from __future__ import annotations

from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.dom import Dom
from repld_kernel.browser.acting.receipt import Receipt
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import ActionFailed
from repld_kernel.browser.gestures.aiming import Aim, Offset, Spot, aim
from repld_kernel.browser.gestures.sending import acting

_STEPS = 8
# Far enough for Chrome, and for the usual libraries, to take it for a drag.
_FIRST_MOVE = 6


async def drag(actor: Actor, source: Spot, goal: Spot | Offset, timeout: float) -> Receipt:
    """`goal` is a place, or how far to go."""
    with Dom(actor) as dom:
        # The target first, so that nothing is picked up that cannot be put down.
        end = await aim(dom, goal, timeout) if isinstance(goal, Spot) else None
        start = await aim(dom, source, timeout, to_press=True)
        where = f"to {end.name}" if end else "by ({:g}, {:g})".format(*goal)
        hand = _Hand(dom, start)
        was_refused, origin = False, await start.element.step("centreOf")
        with dom.page.listening(hand.on_event):
            async with acting(dom, dom.page.session, f"dragged {start.name} {where}", timeout) as aftermath:
                try:
                    stop = await _destination(start, end, goal)
                    await hand.pick_up(stop)
                    if end and stop is None:
                        assert isinstance(goal, Spot)
                        stop = (await aim(dom, Spot(end.element, goal.at), timeout)).in_page
                    await hand.carry(stop or start.in_page)
                    was_refused = not await hand.put_down(end or start)
                finally:
                    hand.let_go()
        if was_refused:
            aftermath.receipt.action = f"tried to drag {start.name} {where}"
            raise ActionFailed("The page took no drop there.", aftermath.receipt)
        if await aftermath.unless_leaving(start.element.step("centreOf")) == origin:
            aftermath.receipt.notes.append("The element is where it was, so look at what the drag did.")
    return aftermath.receipt


async def _destination(start: Aim, end: Aim | None, goal: Spot | Offset) -> Json | None:
    """Where the target is before the drag moves anything. None if the page has to scroll to it on the way."""
    if not isinstance(goal, Spot):
        return {"x": start.in_page["x"] + goal[0], "y": start.in_page["y"] + goal[1]}
    assert end
    if goal.target is None:
        return end.in_page
    found = await end.element.step("dropPoint", goal.at, start.in_page) if end.element.frame.parent_id is None else {}
    point: Json | None = found.get("point")
    return point


class _Hand:
    def __init__(self, dom: Dom, start: Aim) -> None:
        self._dom = dom
        self._session = dom.page.session
        self._at = start.in_page
        self._is_down = False
        self._native: Json | None = None
        """The data of a native drag."""
        self._has_entered = False

    def on_event(self, session: Session, method: str, params: Json) -> None:
        if method == "Input.dragIntercepted":
            self._native = params["data"]

    async def pick_up(self, towards: Json | None) -> None:
        await self._session.call("Input.setInterceptDrags", enabled=True)
        await self._session.call("Input.dispatchMouseEvent", type="mouseMoved", **self._at)
        self._is_down = True
        await self._session.call("Input.dispatchMouseEvent", **self._button("mousePressed", 1))
        across, down = (towards["x"] - self._at["x"], towards["y"] - self._at["y"]) if towards else (0, _FIRST_MOVE)
        share = min(_FIRST_MOVE / max(abs(across), abs(down), 1), 1)
        await self._move({"x": self._at["x"] + across * share, "y": self._at["y"] + down * share})

    async def carry(self, stop: Json) -> None:
        origin = self._at
        # The last step comes twice, since many pages act on a move only at the next one.
        for step in (*range(1, _STEPS + 1), _STEPS):
            await self._move({axis: origin[axis] + (stop[axis] - origin[axis]) * step / _STEPS for axis in "xy"})

    async def put_down(self, over: Aim) -> bool:
        """False if it is a native drag, and the page takes no drop there."""
        was_taken = True
        if self._native:
            await self._dom.call(over.element.frame, "witnessDrop")
            await self._drag_event("drop")
            self._native = None
            await self._dom.redrawn(after_change=False)
            was_taken = await self._dom.call(over.element.frame, "endWitness") is not False
        self._is_down = False
        await self._session.call("Input.dispatchMouseEvent", **self._button("mouseReleased", 0))
        return was_taken

    def let_go(self) -> None:
        """Leave no button down, whatever has happened."""
        if self._native:
            self._session.post("Input.dispatchDragEvent", type="dragCancel", **self._at, data=self._native)
        if self._is_down:
            self._session.post("Input.dispatchMouseEvent", **self._button("mouseReleased", 0))
        self._session.post("Input.setInterceptDrags", enabled=False)

    async def _move(self, point: Json) -> None:
        self._at = point
        if self._native is None:
            await self._session.call("Input.dispatchMouseEvent", type="mouseMoved", **point, button="left", buttons=1)
        else:
            if not self._has_entered:
                await self._drag_event("dragEnter")
            self._has_entered = True
            await self._drag_event("dragOver")
        await self._dom.redrawn(after_change=False)

    async def _drag_event(self, kind: str) -> None:
        await self._session.call("Input.dispatchDragEvent", type=kind, **self._at, data=self._native)

    def _button(self, kind: str, held: int) -> Json:
        return {"type": kind, **self._at, "button": "left", "buttons": held, "clickCount": 1}
