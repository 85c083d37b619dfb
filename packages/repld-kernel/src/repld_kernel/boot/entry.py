"""The script that the launcher runs: `python -u entry.py SETTINGS NAME=FOLDER...`.

It makes just repld's packages importable. Its syntax suits any Python 3, so that an old one can say so.
"""

import gc
import sys

if sys.version_info < (3, 11):  # noqa: UP036
    sys.stderr.write(sys.version.split()[0])
    sys.exit(86)

if not sys.flags.safe_path:
    del sys.path[0]

from importlib.machinery import ModuleSpec, SourceFileLoader


class OwnPackages:
    """Finds our packages in their own folders, leaving the folders around them off `sys.path`."""

    def __init__(self, arguments: "list[str]") -> None:
        self.folders = dict(argument.split("=", 1) for argument in arguments)

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name not in self.folders:
            return None
        origin = self.folders[name] + "/__init__.py"
        spec = ModuleSpec(name, SourceFileLoader(name, origin), origin=origin)
        spec.submodule_search_locations = [self.folders[name]]
        spec.has_location = True
        return spec


if __name__ == "__main__":
    sys.meta_path.insert(0, OwnPackages(sys.argv[2:]))

    from repld_kernel.boot.keeper import fork_kernel

    inherited = fork_kernel(sys.argv[1], lock=3)

    gc.disable()  # imports leave no garbage to look for
    from repld_kernel.boot.assemble import run_kernel
    from repld_kernel.errors import RepldError

    gc.enable()

    try:
        run_kernel(sys.argv[1], inherited)
    except (RepldError, OSError) as error:
        sys.exit(str(error))
