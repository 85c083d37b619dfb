from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Callable

from repld_cli.arguments import add_json_option, count
from repld_cli.kernels import client_for
from repld_cli.terminal import painter
from repld_cli.transcript.feed import Feed
from repld_cli.transcript.transcript import Transcript
from repld_kernel import limits
from repld_kernel.client import Client, run_blocking
from repld_kernel.protocol.views import Record
from repld_kernel.records.preview import clean
from repld_kernel.wording import counted

_ENTRIES = 20
_TICK_SECONDS = 0.1


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", type=count, help=f"how many entries to show (default: {_ENTRIES}, or all to export)")
    parser.add_argument("-f", "--follow", action="store_true", help="keep showing what happens")
    add_json_option(parser, "print the journal's records, one a line")
    parser.add_argument("--export", metavar="FILE", help="write the cells to FILE.py or FILE.ipynb")
    parser.add_argument("--force", action="store_true", help="let --export replace FILE")
    parser.add_argument("--with-secrets", action="store_true", help="let --export keep what looks like a secret")
    parser.set_defaults(misuse=parser.error)


def run(arguments: argparse.Namespace) -> int:
    if arguments.export is not None and (arguments.follow or arguments.json):
        arguments.misuse("--export goes with neither --follow nor --json")
    if arguments.export is not None and not arguments.export.endswith((".py", ".ipynb")):
        arguments.misuse("the file for --export must end in .py or .ipynb")
    if arguments.export is None and (arguments.force or arguments.with_secrets):
        arguments.misuse("--force and --with-secrets go with --export")
    client = client_for(arguments)
    run_blocking(client.record_ending())
    if arguments.export is not None:
        from repld_cli.export import export

        cells = export(
            client, arguments.export, latest=arguments.n, replace=arguments.force, with_secrets=arguments.with_secrets
        )
        print(clean(f"Wrote {counted(cells, 'cell')} to {arguments.export}."))
        return 0
    feed = Feed(client)
    history = feed.history(_ENTRIES if arguments.n is None else arguments.n)
    show: Callable[[list[Record]], None] = _print_json
    if arguments.json:
        _print_json(history)
    else:
        transcript = Transcript(client.paths, sys.stdout.write, painter())
        transcript.replay(history, limits.INLINE_CHARS)
        if arguments.follow:
            transcript.resume(feed.connect())
        elif not history and arguments.n != 0:
            print("Nothing has happened yet.")
        client.on_output, show = transcript.note_output, transcript.show
    if arguments.follow:
        _follow(client, feed, show)
    return 0


def _print_json(records: list[Record]) -> None:
    sys.stdout.writelines(json.dumps(record) + "\n" for record in records)


def _follow(client: Client, feed: Feed, show: Callable[[list[Record]], None]) -> None:
    """It outlasts a kernel, and starts none."""
    while True:
        sys.stdout.flush()
        if feed.connect():
            run_blocking(client.idle(_TICK_SECONDS))
        else:
            run_blocking(client.record_ending())
            time.sleep(3 * _TICK_SECONDS)
        show(feed.take())
