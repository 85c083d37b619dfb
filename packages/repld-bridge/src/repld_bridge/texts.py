"""What the model reads about repld. The words live in Markdown files."""

from pathlib import Path


def read_text(name: str) -> str:
    return (Path(__file__).parent / "text" / f"{name}.md").read_text(encoding="utf-8").strip()
