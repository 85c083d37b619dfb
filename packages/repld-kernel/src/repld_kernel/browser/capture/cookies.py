"""The cookies that belong to a tab."""

from __future__ import annotations

from urllib.parse import urlsplit

from repld_kernel.browser.cdp.connection import Json
from repld_kernel.browser.page import Page
from repld_kernel.browser.page_values import Fields


async def site_cookies(page: Page) -> list[Fields]:
    """Chrome gives only the cookies of the addresses that are loaded, so the other paths' come from the whole jar."""
    host = urlsplit(page.url).hostname or ""
    loaded = (await page.session.call("Network.getCookies"))["cookies"]
    jar = (await page.session.call("Storage.getCookies"))["cookies"]
    return [Fields(each) for each in loaded + [each for each in jar if _belongs(each, host) and each not in loaded]]


def _belongs(cookie: Json, host: str) -> bool:
    top_site = urlsplit(cookie.get("partitionKey", {}).get("topLevelSite", "")).hostname or host
    return _covers(cookie["domain"], host) and _covers(f".{top_site}", host)


def _covers(domain: str, host: str) -> bool:
    return f".{host}".endswith(domain) if domain.startswith(".") else host == domain
