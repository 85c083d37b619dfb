from __future__ import annotations

import argparse
import os
import shutil
import textwrap

from repld_cli.installing.documents import Document
from repld_cli.installing.entries import Wish
from repld_cli.installing.hosts import HOSTS, Host
from repld_cli.installing.programs import Program
from repld_cli.terminal import print_table
from repld_kernel.client import find_project
from repld_kernel.errors import RepldError
from repld_kernel.records.preview import clean


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", nargs="?", choices=HOSTS, help="default: list the hosts that are on PATH")
    parser.add_argument("--print", action="store_true", help="show the changes, and make none")
    parser.add_argument("--remove", action="store_true", help="take repld out of the host")
    parser.add_argument(
        "--wake",
        action=argparse.BooleanOptionalAction,
        help="add the hook by which an event wakes an idle agent (default: yes, except in gemini)",
    )
    parser.set_defaults(misuse=parser.error)


def run(arguments: argparse.Namespace) -> int:
    if arguments.host is None:
        if arguments.remove or arguments.print or arguments.wake is not None:
            arguments.misuse("name a host")
        _list_hosts()
        return 0
    host = HOSTS[arguments.host]
    if arguments.wake and not host.about_waking:
        arguments.misuse(f"repld has no hook for {host.title}")
    program = Program()
    wish = _wish(host, arguments, program)
    changed = host.changes(wish)
    copies = not arguments.remove and program.needs_copying()
    if not changed and not copies:
        print(f"Nothing to change: {host.title} {'does not have' if arguments.remove else 'already has'} repld.")
    elif arguments.print:
        _show(changed, program if copies else None)
    else:
        for document in changed:
            document.check_writable()
        if copies:
            program.make_copy()
            print(clean(f"Copied this repld from its cache to {program.copy}"))
        if not arguments.remove:
            program.try_out()
        _save(host.changes(wish))  # read again: that took seconds, and a running host may have written meanwhile
        if not arguments.remove:
            print(f"New sessions of {host.title} have repld. {host.about_waking if wish.wakes else ''}".rstrip())
            print("Cells run outside the host's sandbox, with your rights. Its approval settings are unchanged.")
    return 0


def _wish(host: Host, arguments: argparse.Namespace, program: Program) -> Wish:
    options = {}
    if arguments.project or host.per_project:
        options["--project"] = find_project(arguments.project)
    if python := arguments.python:
        options["--python"] = os.path.abspath(python) if os.path.exists(python) else python
    if arguments.remove:
        return Wish(None, options, wakes=False)
    wakes = bool(host.about_waking) and (host.wakes_by_default if arguments.wake is None else arguments.wake)
    return Wish(program.command(), options, wakes)


def _save(changed: list[Document]) -> None:
    for document in changed:
        try:
            document.save()
        except OSError as error:
            raise RepldError(f"Cannot write {document.path}: {error.strerror}.") from None
        for change in document.changes:
            print(clean(f"{change.done} {document.path}"))


def _show(changed: list[Document], to_copy: Program | None) -> None:
    if to_copy:
        print(clean(f"Would copy this repld from its cache to {to_copy.copy}"))
    for document in changed:
        for change in document.changes:
            print(clean(f"Would {change.planned} {document.path}"))
            if change.text:
                print(textwrap.indent(clean(change.text.rstrip()), "    "))


def _list_hosts() -> None:
    found = [(name, host.title, path) for name, host in HOSTS.items() if (path := shutil.which(host.program))]
    if found:
        print_table([("HOST", "NAME", "FOUND AT"), *found])
    else:
        print("No host was found on PATH.")
    print(f"\n`repld install HOST` sets one up. It knows {', '.join(HOSTS)}.")
