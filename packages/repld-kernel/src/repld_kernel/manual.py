"""The manual's pages, for `repld help` and `repld://docs/{topic}`."""

from __future__ import annotations

from pathlib import Path

from repld_kernel.errors import RepldError

_PAGES = Path(__file__).parent / "pages"


def topics() -> dict[str, str]:
    """Each page's name and title."""
    return {path.stem: read(path.stem).partition("\n")[0].lstrip("# ") for path in sorted(_PAGES.glob("*.md"))}


def read(topic: str) -> str:
    pages = {path.stem: path for path in _PAGES.glob("*.md")}
    if topic not in pages:
        raise RepldError(f"There is no page {topic!r}. The topics are: {', '.join(sorted(pages))}.")
    return pages[topic].read_text(encoding="utf-8")
