"""The parts of one attached tab."""

from typing import NamedTuple

from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.capture.recorder import Recorder
from repld_kernel.browser.page import Page
from repld_kernel.browser.pill import Pill


class Attachment(NamedTuple):
    page: Page
    recorder: Recorder
    pill: Pill
    actor: Actor
