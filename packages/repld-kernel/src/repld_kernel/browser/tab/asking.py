"""A tab's methods that concern the human: dialogs, logins, questions and the pill."""

from __future__ import annotations

from collections.abc import Coroutine, Iterable
from typing import Any

from repld._gates import ask, choose, confirm
from repld_kernel.browser import basic_auth, limits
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

    async def authenticate(
        self, url: str, user: str, password: str, *, timeout: float = limits.LOAD_SECONDS
    ) -> Receipt:
        """Load `url`, and answer its HTTP Basic or Digest challenge."""
        return await self._run(basic_auth.load(self._actor, url, user, password, timeout))

    def confirm(self, prompt: str, **options: Any) -> Coroutine[Any, Any, bool]:
        """`repld.confirm` with this tab."""
        return confirm(prompt, tab=self, **options)

    def choose(self, prompt: str, options: Iterable[str], **more: Any) -> Coroutine[Any, Any, str]:
        """`repld.choose` with this tab."""
        return choose(prompt, options, tab=self, **more)

    def ask(self, prompt: str, **options: Any) -> Coroutine[Any, Any, str]:
        """`repld.ask` with this tab. The pill takes no text, so it is answered elsewhere."""
        return ask(prompt, tab=self, **options)

    async def pin(self, reason: str = "", guard_unload: bool = True) -> None:
        """Show the pill, where `confirm` and `choose` with `tab=` can be answered."""
        await self._run(self._pill.show(str(reason), bool(guard_unload)))

    async def unpin(self) -> None:
        await self._run(self._pill.hide())

    def offer_gate(self, gate: Gate) -> bool:
        """For the kernel, when a gate names this tab."""
        return self._pill.offer_gate(gate)
