"""Watches ./inbox, and archives each new report once the human agrees."""

from pathlib import Path

from repld import confirm, every, notify

inbox, archive = Path("inbox"), Path("archive")
inbox.mkdir(exist_ok=True)
archive.mkdir(exist_ok=True)
seen: set[Path] = set()


@every(1)
async def watch_inbox():
    for report in sorted(set(inbox.glob("*.csv")) - seen):
        seen.add(report)
        notify(f"{report.name} has arrived", kind="inbox")
        if await confirm(f"Archive {report.name}?"):
            report.rename(archive / report.name)
            notify(f"{report.name} is archived", kind="inbox")
