"""Numbers events, and gets each one to the right clients exactly when they can take it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from repld_kernel import clock, known_secrets, limits
from repld_kernel.control.server import Peer
from repld_kernel.control.thread import Control
from repld_kernel.protection import protected
from repld_kernel.protocol.events import KINDS, kernel_event, policy_of
from repld_kernel.protocol.views import Event
from repld_kernel.records.journal import Journal
from repld_kernel.records.mailbox import HeldEvents, Mailbox, coalesced, count_of
from repld_kernel.records.preview import clean, shorten

_COALESCE_SECONDS = 0.5


@dataclass
class _Subscription:
    """One client's share of the event stream."""

    unseen: Mailbox = field(default_factory=Mailbox)
    allowance: float = limits.EVENT_BURST
    refilled: float = field(default_factory=clock.monotonic)
    skipped: int = 0
    latest_skipped: Event | None = None

    def spend(self) -> bool:
        now = clock.monotonic()
        self.allowance = min(self.allowance + (now - self.refilled) * limits.EVENTS_PER_SECOND, limits.EVENT_BURST)
        self.refilled = now
        if self.allowance < 1:
            return False
        self.allowance -= 1
        return True

    def take_skipped(self) -> Event | None:
        summary = self.latest_skipped and coalesced(self.latest_skipped, self.skipped)
        self.skipped, self.latest_skipped = 0, None
        return summary


@protected
class Events:
    def __init__(self, journal: Journal, held: HeldEvents, control: Control) -> None:
        self._journal = journal
        self._held = held
        self._control = control
        self._subscriptions: dict[Peer, _Subscription] = {}
        self._boot_seq = 0
        self._early: list[tuple[Event, Peer | None]] | None = []
        """Those from before `open`, when the files may still be another kernel's."""

    def open(self) -> None:
        """Call it once the journal is open."""
        self._held.load()
        self._boot_seq = self._journal.seq
        early, self._early = self._early or [], None
        for event, to in early:
            self._publish(event, to)

    def emit(
        self,
        kind: str,
        content: str,
        meta: Mapping[str, str] | None = None,
        *,
        to: Peer | None = None,
        quiet: bool = False,
    ) -> None:
        """Send one of the kernel's own events to one client, or to all. A `quiet` one waits for the next reply."""
        event = kernel_event(kind, content)
        event["meta"].update(meta or {})
        self._publish({**event, "rank": "notice"} if quiet else event, to)

    def notify(self, content: str, meta: Mapping[str, str]) -> None:
        """Send an event of the user's to all."""
        # The agent reads only the text and the meta, so a kind that it could take for ours is labelled there.
        meta = {**meta, "origin": meta.get("origin", "user")} if meta.get("kind") in KINDS else meta
        meta = {name: known_secrets.mask(value) for name, value in meta.items()}
        self._publish(Event(seq=0, time=clock.now(), content=content, meta=meta, rank="normal", origin="user"), None)

    def report_bug(self, details: str) -> None:
        self.emit("bg_task_error", f"repld itself failed; please report this.\n{details}")

    def _publish(self, event: Event, to: Peer | None) -> None:
        """If no agent can have it now, the next one will."""
        if self._early is not None:
            self._early.append((event, to))
            return
        event = self._journal.append_event({**event, "content": clean(known_secrets.mask(event["content"]))})
        self._journal.rotate_if_full()
        event = {**event, "content": shorten(event["content"], limits.INLINE_CHARS, "`repld log` has it all")}
        if to is None:
            for peer in self._subscriptions:
                self._deliver(peer, event)
            if not self._agents():
                self._held.add(event)
        elif to in self._subscriptions:
            self._deliver(to, event)
        else:
            self._pass_on(event, to)

    def join(self, peer: Peer, *, launched: bool) -> None:
        self._subscriptions[peer] = _Subscription()
        if peer.role == "agent":
            for event in self._held.take():
                self._send(peer, event)
        elif launched:
            for event in self._held.peek():
                if event["seq"] > self._boot_seq:
                    self._send(peer, event)

    def mark_seen(self, peer: Peer, seqs: Iterable[int]) -> None:
        if peer in self._subscriptions:
            self._subscriptions[peer].unseen.discard(seqs)

    def retract(self, outdated: Callable[[Event], bool]) -> None:
        """Keep events of the kernel's that no longer hold from being shown to an agent."""

        def among(events: list[Event]) -> list[int]:
            return [event["seq"] for event in events if event["origin"] == "kernel" and outdated(event)]

        self._held.discard(among(self._held.peek()))
        for peer, subscription in self._subscriptions.items():
            if seqs := among(subscription.unseen.events()):
                subscription.unseen.discard(seqs)
                peer.send({"retract": seqs})

    def _agents(self) -> list[Peer]:
        return [peer for peer in self._subscriptions if peer.role == "agent"]

    def _pass_on(self, event: Event, gone: Peer) -> None:
        heir = next((agent for agent in self._agents() if agent.joined >= (gone.left or gone.joined)), None)
        if heir is None:
            self._held.add(event)
        else:
            self._send(heir, event)

    def _deliver(self, peer: Peer, event: Event) -> None:
        subscription = self._subscriptions[peer]
        if event["rank"] != "normal" or (not subscription.skipped and not peer.congested and subscription.spend()):
            self._send_skipped(peer)
            self._send(peer, event)
            return
        if not subscription.skipped:
            self._control.call_later(_COALESCE_SECONDS, lambda: self._end_flood(peer))
        subscription.skipped += count_of(event)
        subscription.latest_skipped = event

    def _end_flood(self, peer: Peer) -> None:
        if peer.congested:
            self._control.call_later(_COALESCE_SECONDS, lambda: self._end_flood(peer))
        elif peer in self._subscriptions:
            self._send_skipped(peer)

    def _send_skipped(self, peer: Peer) -> None:
        if summary := self._subscriptions[peer].take_skipped():
            self._send(peer, summary)

    def _send(self, peer: Peer, event: Event) -> None:
        if peer.role == "agent":
            self._subscriptions[peer].unseen.add(event)
        peer.send({"event": event})

    def leave(self, peer: Peer) -> None:
        subscription = self._subscriptions.pop(peer, None)
        if subscription is None or peer.role != "agent":
            return
        for event in filter(None, [*subscription.unseen.events(), subscription.take_skipped()]):
            # Any other agent has had its own copy of a broadcast.
            if policy_of(event).personal or not self._agents():
                self._held.add(event)
