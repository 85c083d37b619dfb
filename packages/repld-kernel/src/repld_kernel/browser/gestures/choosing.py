"""Choosing options, in a `<select>` or in an ARIA listbox or combobox, and choosing files."""

from __future__ import annotations

from collections.abc import Sequence

from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.dom import Dom, Element
from repld_kernel.browser.acting.finding import NotYet, keep_trying
from repld_kernel.browser.acting.receipt import Aftermath, Receipt
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import ActionFailed, BrowserError, BrowserTimeout
from repld_kernel.browser.gestures import keys, pointer
from repld_kernel.browser.gestures.aiming import Spot, aim
from repld_kernel.browser.gestures.sending import Prepared, acting, checked, prepare, send, witnessed
from repld_kernel.browser.page_values import marked, masked_line
from repld_kernel.records.preview import one_line


async def select_option(actor: Actor, selector: str, options: Sequence[str], timeout: float) -> Receipt:
    with Dom(actor) as dom:
        field = await prepare(dom, selector, timeout, "prepareChoice", list(options))
        element, what = field.element, f"{', '.join(options) or 'nothing'} in {field.name}"
        picked: list[Json] = []
        async with acting(dom, element.frame.session, f"selected {what}", timeout) as aftermath:
            if field.facts["kind"] == "select":
                await element.step("choose", list(options))
            else:
                picked = await _pick(field, options, aftermath, timeout)
        if problem := await aftermath.unless_leaving(_not_kept(field, picked)):
            aftermath.receipt.action = f"tried to select {what}"
            raise ActionFailed(problem, aftermath.receipt)
    return aftermath.receipt


async def set_files(actor: Actor, selector: str, paths: Sequence[str], timeout: float) -> Receipt:
    with Dom(actor) as dom:
        element, name, facts = await prepare(dom, selector, timeout, "prepareFiles", len(paths), hidden=True)
        session = element.frame.session
        action = f"set {len(paths)} {'file' if len(paths) == 1 else 'files'} in {name}"
        async with acting(dom, session, action, timeout) as aftermath:
            if facts["kind"] == "input":
                field: Json = {"objectId": await Element(dom, element.frame, facts["handle"]).object_id()}
            else:
                field = await _open_chooser(element, name, len(paths), aftermath, timeout)
            await session.call("DOM.setFileInputFiles", files=list(paths), **field)
    return aftermath.receipt


async def _open_chooser(button: Element, name: str, count: int, aftermath: Aftermath, timeout: float) -> Json:
    """Click, and give the input behind the file chooser that opens."""
    page, chooser = button.dom.page, {}

    def on_event(session: Session, method: str, params: Json) -> None:
        if method == "Page.fileChooserOpened":
            chooser.update(params)

    with page.listening(on_event):
        await _click(button, aftermath, timeout)
        await page.until(lambda: chooser or page.dialog, max(timeout, 1))
    page.check()
    aftermath.receipt.asked_for_files = False
    if "backendNodeId" not in chooser:
        what = "opened a picker that takes no files from us" if chooser else "opened no file chooser"
        raise ActionFailed(f"{marked(name)} was clicked, and {what}.")
    if count > 1 and chooser["mode"] != "selectMultiple":
        raise ActionFailed(f"{marked(name)} was clicked, and its chooser takes one file only.")
    return {"backendNodeId": chooser["backendNodeId"]}


async def _pick(field: Prepared, options: Sequence[str], aftermath: Aftermath, timeout: float) -> list[Json]:
    """Click each option as a person would, and give their rows."""
    element, picked = field.element, []
    listed = await _listed(field, options)
    if listed["isList"] and len(options) != 1 and not listed["isMultiple"]:
        raise BrowserError(f"{marked(field.name)} takes exactly one option.")
    for option in options:
        listed = await _reveal(field, option, aftermath, timeout)
        picked.append(row := listed["found"][0])
        # In a popup, "selected" often marks only the option under the cursor.
        if not (row["isSelected"] and listed["isMultiple"]):
            await _toggle(element, row, aftermath, timeout, keeps_others=listed["isMultiple"] and listed["isList"])
    for row in (await element.step("listedOptions", list(options))).get("others", ()):
        await _toggle(element, row, aftermath, timeout, keeps_others=True)
    if listed["isMultiple"]:
        await _close(field)
    return picked


async def _close(field: Prepared) -> None:
    """Only if its popup is open, since otherwise Escape would close the dialog around it."""
    if (await field.element.step("listedOptions", [])).get("isOpen"):
        await send(field.element.frame.session, keys.chord("Escape"))


async def _reveal(field: Prepared, option: str, aftermath: Aftermath, timeout: float) -> Json:
    """Open the list if it is closed. A long list draws only some options, so then filter it, or scroll through it."""
    element, dom = field.element, field.element.dom
    listed = await _listed(field, [option])
    if not listed["names"] and not listed["isList"]:
        await _click(element, aftermath, timeout)
    names: dict[str, None] = {}
    has_filtered = False

    async def attempt() -> Json:
        nonlocal has_filtered
        listed = await _listed(field, [option])
        if listed["found"][0]:
            return listed
        if listed["canFilter"] and not has_filtered:
            checked(element, field.name, await element.step("selectText"))
            has_filtered = True
            await send(element.frame.session, keys.typing(option))
        elif listed["last"]:
            await Element(dom, element.frame, listed["last"]).step("showCentred", "start")
        names.update(dict.fromkeys(listed["names"]))
        among = marked(masked_line(" | ".join(names), 600))
        raise NotYet(f"{marked(field.name)} has no such option among: {among}")

    await dom.redrawn(after_change=False)
    try:
        return await keep_trying(dom, attempt, timeout)
    except BrowserTimeout:
        await _close(field)
        raise


async def _listed(field: Prepared, options: Sequence[str]) -> Json:
    listed: Json = await field.element.step("listedOptions", list(options))
    if "wait" in listed:
        raise BrowserError(f"{marked(field.name)} {listed['wait']}.")
    return listed


async def _toggle(within: Element, row: Json, aftermath: Aftermath, timeout: float, *, keeps_others: bool) -> None:
    _, held, _ = keys.holding([await within.dom.call(within.frame, "commandKey")] if keeps_others else [])
    await _click(Element(within.dom, within.frame, row["handle"]), aftermath, timeout, held)
    await within.dom.redrawn(after_change=False)


async def _click(element: Element, aftermath: Aftermath, timeout: float, modifiers: int = 0) -> None:
    with witnessed(element):
        target = await aim(element.dom, Spot(element), timeout, to_click=True)
        seen = await pointer.press(target, aftermath, pointer.clicks(target, modifiers=modifiers))
    if seen and (problem := pointer.miss(seen, expects_click=False)):
        raise ActionFailed(problem)


async def _not_kept(field: Prepared, picked: list[Json]) -> str | None:
    if field.facts["kind"] == "select":
        held = await field.element.step("heldBy")
        if isinstance(held, list) and set(held) != set(field.facts["labels"]):
            return f"The page put the choice back: it holds {marked(one_line(', '.join(held) or 'nothing', 200))}."
    for row in picked:
        if await field.element.step("showsChosen", row["handle"], row["name"]) is False:
            return f"{marked(one_line(row['name'], 80))} was clicked, and the page does not show it as chosen."
    return None
