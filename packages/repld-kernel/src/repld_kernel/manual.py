"""The manual's pages, for `repld help` and `repld://docs/{topic}`."""

from __future__ import annotations

from pathlib import Path

from repld_kernel.errors import RepldError

_PAGES = Path(__file__).parent / "pages"


def topics() -> dict[str, str]:
    """Each page's name and title."""
    return {topic: path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ") for topic, path in _pages().items()}


def read(topic: str) -> str:
    pages = _pages()
    if topic not in pages:
        raise RepldError(f"There is no page {topic[:80]!r}. The topics are: {', '.join(pages)}.")
    return pages[topic].read_text(encoding="utf-8")


def _pages() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_PAGES.glob("*.md"))}
