"""A tab's methods that concern the human: dialogs and the pill."""

from __future__ import annotations

from repld_kernel.browser import limits
from repld_kernel.browser.acting import navigation
from repld_kernel.browser.acting.receipt import Receipt
from repld_kernel.browser.tab.core import TabCore
from repld_kernel.work.gates import Gate


class Asking(TabCore):
    async def dialog(self, accept: bool, text: str | None = None) -> Receipt:
        """Answer the open alert, confirm or prompt."""
        if not isinstance(accept, bool):
            raise TypeError(f"dialog() takes True to accept or False to dismiss, not {accept!r}.")
        return await self._run(navigation.answer_dialog(self._actor, accept, text, limits.ELEMENT_SECONDS))

    async def pin(self, reason: str = "", guard_unload: bool = True) -> None:
        """Show the pill, where `confirm` and `choose` with `tab=` can be answered."""
        await self._run(self._pill.show(str(reason), bool(guard_unload)))

    async def unpin(self) -> None:
        await self._run(self._pill.hide())

    def offer_gate(self, gate: Gate) -> bool:
        """For the kernel, when a gate names this tab."""
        return self._pill.offer_gate(gate)
