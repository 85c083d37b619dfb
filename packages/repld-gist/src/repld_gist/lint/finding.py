"""What lint reports, and the three ways to print it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass


@dataclass(frozen=True, order=True)
class Finding:
    """One fault in one file. Lines and columns count from 1, and columns count characters."""

    path: str
    line: int
    column: int
    rule: str
    message: str

    def __str__(self) -> str:
        return printable(f"{self.path}:{self.line}:{self.column}: [{self.rule}] {self.message}")


def printable(text: str) -> str:
    """One line, with whatever a terminal would act on spelled out."""
    return text if text.isprintable() else "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def _as_text(findings: Sequence[Finding]) -> str:
    return "".join(f"{finding}\n" for finding in findings)


def _as_json(findings: Sequence[Finding]) -> str:
    return json.dumps([asdict(finding) for finding in findings], indent=2) + "\n"


def _as_github(findings: Sequence[Finding]) -> str:
    return "".join(
        f"::error file={_escaped(each.path, '%:,')},line={each.line},col={each.column},title=gistlint {each.rule}"
        f"::{_escaped(each.message, '%')}\n"
        for each in findings
    )


def _escaped(text: str, special: str) -> str:
    return printable(text.translate({ord(each): f"%{ord(each):02X}" for each in special + "\r\n"}))


FORMATS: dict[str, Callable[[Sequence[Finding]], str]] = {"text": _as_text, "json": _as_json, "github": _as_github}
