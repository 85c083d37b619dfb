"""A feature that is not used is not imported."""

import ast
import subprocess
from pathlib import Path

import repld_kernel

# What each feature needs in order to notice its first use. Everything else in its folder loads then.
AT_BOOT = {
    "adapters.completion": set(),
    "bearings": {"notices", "shortage"},
    "browser": {"errors"},
    "debugging": {"entries", "servers"},
    "failures": {"comprehensions", "latest", "places"},
    "forms": {"bundle", "choice", "drawing"},
    "gists": {"calls", "checker", "finder", "modules", "shared_folder", "tools"},
    "live": {"cells", "importlib_bootstrap", "loaded", "lru_caches", "session", "tracker", "watching", "wording"},
    "masking": set(),
    "saving": {"activity", "assignments", "autosave"},
    "work.cells.ordering": set(),
    "workers": {"breakpoints", "children", "pools"},
}
# Each of these costs milliseconds or megabytes, and asyncio does without them.
COSTLY = {"ctypes", "decimal", "email", "hashlib", "http", "multiprocessing", "pathlib", "pdb", "pickle", "pkgutil"}
COSTLY |= {"pprint", "random", "shutil", "sqlite3", "tempfile", "tomllib", "urllib", "uuid", "zipfile"}


def test_a_kernel_that_only_runs_cells_loads_no_more_than_it_needs(project):
    project.make_venv()  # an editable install's hooks import modules of their own
    project.cli("exec", "import asyncio, sys; rows = [1, 2]; print(rows); await asyncio.sleep(0, rows)", check=0)
    python, loaded = ast.literal_eval(project.cli("exec", "print([sys.executable, list(sys.modules)])", check=0).stdout)

    for feature, allowed in AT_BOOT.items():
        assert Path(repld_kernel.__file__).parent.joinpath(*feature.split(".")).is_dir()
        prefix = f"repld_kernel.{feature}."
        assert {name.removeprefix(prefix) for name in loaded if name.startswith(prefix)} <= allowed, feature
    anyway = subprocess.check_output([python, "-c", "import asyncio, sys; print(*sys.modules)"], text=True).split()
    assert {name for name in loaded if name in COSTLY or name.startswith("_repld_")} <= set(anyway)


def test_a_late_import_of_replds_and_the_projects_namesakes_do_not_disturb_each_other(project):
    project.make_venv()
    for name in ("pickle", "shutil", "tempfile", "secrets"):
        project.write(f"{name}.py", "MINE = True")
    code = """
        import pickle, sys
        path = sys.path
        import repld_kernel.saving.reader, repld_kernel.browser.driver
        import shutil
        print(shutil.MINE, sys.modules["pickle"] is pickle, sys.path is path)
    """
    assert project.cli("exec", code, check=0).stdout == "True True True\n"
