from __future__ import annotations

import argparse

import repld_gist.lint.command as command
from repld_kernel.client import find_project


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="a gist (default: all that a kernel would import)")
    parser.add_argument("--local", action="store_true", help="only ./gists, with the same result on any machine")
    command.add_options(parser)
    parser.add_argument("--json", dest="format", action="store_const", const="json", help="short for --format json")


def run(arguments: argparse.Namespace) -> int:
    project = find_project(arguments.project)
    return command.check_project(project, arguments.names, arguments.format, local=arguments.local, fix=arguments.fix)
