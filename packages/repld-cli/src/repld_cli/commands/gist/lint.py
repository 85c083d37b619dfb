from __future__ import annotations

import argparse
import os

from repld_cli.terminal import say
from repld_gist import catalog
from repld_gist.errors import GistError
from repld_gist.folders import local_folder
from repld_gist.lint import command, lint_paths, lint_project
from repld_gist.lint.engine import select
from repld_kernel.client import find_project


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="a gist (default: all that a kernel would import)")
    parser.add_argument("--local", action="store_true", help="only ./gists, with the same result on any machine")
    command.add_options(parser)
    parser.add_argument("--json", dest="format", action="store_const", const="json", help="short for --format json")


def run(arguments: argparse.Namespace) -> int:
    project = find_project(arguments.project)
    try:
        paths = select(catalog.scan(project), arguments.names, local=arguments.local)
    except GistError as error:
        say(str(error))
        return 2
    if arguments.fix:
        command.fix(paths)
    if not arguments.local:
        findings = lint_project(project, arguments.names)
    else:
        folder = local_folder(project)
        findings = lint_paths([folder] if os.path.isdir(folder) and not arguments.names else paths)
    return command.report(findings, len(paths), arguments.format)
