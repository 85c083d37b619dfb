"""Answers a site's HTTP Basic or Digest challenge. Chrome then remembers the login, as if it had been typed."""

from __future__ import annotations

from repld_kernel.browser.acting import navigation
from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.receipt import Receipt
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import BrowserError
from repld_kernel.browser.globs import origin_of


async def load(actor: Actor, url: str, user: str, password: str, timeout: float) -> Receipt:
    """Go to `url`. Only its own origin gets the login, and only once for each request."""
    page = actor.page
    address = navigation.full_address(url, page.url)
    origin = _canonical(address)
    answered: set[str] = set()
    problems: list[str] = []

    def on_event(session: Session, method: str, params: Json) -> None:
        if method == "Fetch.requestPaused":
            session.post("Fetch.continueRequest", requestId=params["requestId"])
        elif method == "Fetch.authRequired":
            challenge, reply = params["authChallenge"], {"response": "CancelAuth"}
            if challenge.get("source") == "Proxy" or _canonical(challenge["origin"]) != origin:
                problems.append(f"{challenge['origin']} asks for a login, and the one given is only for {origin}.")
            elif params["request"]["url"] in answered:
                problems.append(f"{origin} refused that user name and password.")
            else:
                answered.add(params["request"]["url"])
                reply = {"response": "ProvideCredentials", "username": user, "password": password}
            session.post("Fetch.continueWithAuth", requestId=params["requestId"], authChallengeResponse=reply)

    # Requests wait for us while this is on, so it lasts no longer than the load, and covers documents only.
    with page.listening(on_event):
        try:
            await page.session.call("Fetch.enable", handleAuthRequests=True, patterns=[{"resourceType": "Document"}])
            receipt = await navigation.navigate(actor, address, timeout)
        except BrowserError:
            if not problems:
                raise
        finally:
            page.session.post("Fetch.disable")
    if problems:
        raise BrowserError(problems[0])
    if not answered:
        receipt.notes.append("The login was not used: the site asked for none, or Chrome had one already.")
    return receipt


def _canonical(url: str) -> str:
    origin = origin_of(url.lower())
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")
