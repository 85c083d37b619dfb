"""Every kind of event that the kernel itself sends, with its policy."""

from typing import NamedTuple

from repld_kernel import clock
from repld_kernel.protocol.views import Event, Rank


class Policy(NamedTuple):
    rank: Rank
    lasting: bool = False
    """It is still true after its kernel has ended, so it is kept for the next agent."""
    personal: bool = False
    """It goes to one agent, and passes to the next if that one leaves without it."""
    ending: bool = False
    """It reports the end of a kernel."""
    alarm: bool = False
    """Something went wrong."""
    for_commands: bool = False
    """A command such as `repld exec` shows it."""
    echo: bool = False
    """It repeats another journal record, so the log leaves it out."""
    quotes_output: bool = False
    """The lines after its first are a task's output, which the log shows anyway."""
    shows_meta: bool = False
    """Its text does not repeat its meta, so readers list that too."""


KINDS = {
    "task_done": Policy("essential", lasting=True, personal=True, echo=True),
    "task_paused": Policy("essential"),
    "every": Policy("normal", lasting=True),
    "awaiting_human": Policy("essential", echo=True),
    "bg_task_error": Policy("normal", lasting=True, alarm=True),
    "loop_blocked": Policy("essential", alarm=True),
    "loop_kill": Policy("essential", alarm=True),
    "init_loaded": Policy("essential", quotes_output=True),
    "init_error": Policy("essential", alarm=True, for_commands=True, quotes_output=True),
    "venv": Policy("essential"),
    "kernel_crashed": Policy("essential", lasting=True, alarm=True, ending=True),
    "kernel_stopped": Policy("notice", ending=True),
    "state": Policy("notice", for_commands=True),
    "memory": Policy("essential", alarm=True, for_commands=True),
    "gist": Policy("notice"),
    "project_moved": Policy("notice"),
    "environment": Policy("notice"),
    "gist_deps": Policy("essential", for_commands=True),
    "console_error": Policy("normal", lasting=True, alarm=True, shows_meta=True),
    "controls": Policy("normal", lasting=True, shows_meta=True),
    "pin_lost": Policy("essential", alarm=True),
    "browser_connect": Policy("normal", lasting=True, shows_meta=True),
    "browser_disconnect": Policy("normal", lasting=True, shows_meta=True),
    "browser_watch": Policy("normal", lasting=True, shows_meta=True),
    "browser_unwatch": Policy("normal", lasting=True, shows_meta=True),
}
_FROM_NOTIFY = Policy("normal", lasting=True, shows_meta=True)


def kind_of(event: Event) -> str | None:
    """The kind of one of the kernel's own events. None for the user's, whatever kind that claims."""
    return event["meta"]["kind"] if event["origin"] == "kernel" else None


def policy_of(event: Event) -> Policy:
    kind = kind_of(event)
    # A newer kernel may have kinds that this client does not know.
    return _FROM_NOTIFY if kind is None else KINDS.get(kind) or Policy(event["rank"])


def listed_meta(event: Event) -> list[str]:
    """The `key=value` pairs to show beside its kind."""
    shown = event["meta"].keys() - {"kind", "coalesced"} if policy_of(event).shows_meta else {"kernel"}
    return [f"{key}={value}" for key, value in event["meta"].items() if key in shown]


def kernel_event(kind: str, content: str, seq: int = 0) -> Event:
    """One of the kernel's own events, which a client may also report on its behalf."""
    return Event(
        seq=seq, time=clock.now(), content=content, meta={"kind": kind}, rank=KINDS[kind].rank, origin="kernel"
    )
