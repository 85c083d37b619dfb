"""What reading and acting need of a tab, and keep from one call to the next."""

import asyncio

from repld_kernel.browser.acting.library import Library
from repld_kernel.browser.acting.refs import Refs
from repld_kernel.browser.acting.waking import Waker
from repld_kernel.browser.capture.traffic import Traffic
from repld_kernel.browser.page import Page
from repld_kernel.browser.pill import Pill


class Actor:
    def __init__(self, page: Page, traffic: Traffic, pill: Pill) -> None:
        self.page = page
        self.traffic = traffic
        self.pill = pill
        self.refs = Refs()
        self.libraries: dict[str, Library] = {}
        """By frame."""
        self.waker = Waker(page)
        self.input_lock = asyncio.Lock()
        self.picture_lock = asyncio.Lock()
        """The end of one screenshot would uncover the secrets in another."""
