"""Named checkpoints, and the files that hold them."""

import json
import os
import shutil
import struct
import sys
from pathlib import Path

import pytest

from harness.project import other_python

FIXTURE = Path(__file__).with_name("version-1.state")


async def test_one_value_that_cannot_load_spoils_none_that_it_shares_with(cleared):
    await cleared.run("""
        class Brittle:
            def __setstate__(self, state):
                raise ValueError("no way back")
        brittle = Brittle(); brittle.size = 1
        bundle = {"brittle": brittle, "rows": [[1], [2]]}
        more = [bundle["rows"], *range(50)]
        most = [bundle["rows"][0], *range(99)]
        repld.checkpoint("mixed")
        del brittle, bundle, more, most
    """)
    report = await cleared.run("repld.restore('mixed')")
    assert "Not restored: brittle (cell" in report and "bundle (cell" in report and "ValueError: no way back" in report
    assert await cleared.value("[more[0], most[0] is more[0][0]]") == [[[1], [2]], True]


async def test_any_graph_of_objects_keeps_its_shape(cleared):
    await cleared.run("""
        import random, socket, types
        def shape(roots):
            numbers, pending, edges = {}, list(roots), []
            for node in pending:
                if id(node) not in numbers:
                    numbers[id(node)] = len(numbers)
                    pending += node if type(node) in (list, tuple) else node.values() if type(node) is dict else node.to
            return [(type(node).__name__, numbers[id(node)]) for node in pending]
        for seed in range(40):
            pick = random.Random(seed).choice
            held = [[] for _ in range(12)]
            nodes = [pick([each, {"to": each}, (each,), types.SimpleNamespace(to=each)]) for each in held]
            for _ in range(seed % 20):
                pick(held).append(pick(nodes))
            a, b, c, d = (pick(nodes) for _ in range(4))
            broken = [pick(nodes), socket.socket()]
            expected = shape([a, b, c, d])
            repld.checkpoint("graph", only=["broken", *"abcd"])
            broken[1].close()
            old = a
            repld.restore("graph", only=[*"abcd"])
            assert a is not old and shape([a, b, c, d]) == expected, seed
    """)


async def test_only_brings_what_a_function_needs_and_overwrites_nothing_else(cleared):
    await cleared.run("import math\nscale, shift, other = 2, 1, 0\ndef area(r): return math.floor(r * scale) + shift")
    assert "Saved 4 variables" in await cleared.run("repld.checkpoint('part', only=['area'])")
    await cleared.run("del math, scale, area; shift = 100; repld.restore('part', only=['area'])")
    assert await cleared.value("area(2)") == 104


async def test_saving_and_restoring_keep_their_place_among_cells(cleared):
    await cleared.run("import asyncio; go = asyncio.Event(); rows = [1]")
    changing = await cleared.begin("await go.wait(); rows = [2]", at="go.wait")
    saving = await cleared.queue("repld.checkpoint('ordered', only='rows')", behind=changing)
    changing_again = await cleared.queue("rows = [3]", behind=saving)
    restoring = await cleared.queue("repld.restore('ordered')", behind=changing_again)
    reading = await cleared.queue("print(rows)", behind=restoring)
    await cleared.run("await asyncio.sleep(0); go.set()", now=True)
    assert (await cleared.finished(reading))["text"] == "[2]\n"


async def test_two_restores_share_no_writes(cleared):
    await cleared.run("import numpy\nfirst = numpy.zeros(1_000_000); repld.checkpoint('zeros')")
    await cleared.run("repld.restore('zeros'); first[0] = 1; changed = first; repld.restore('zeros')")
    await cleared.run("repld.checkpoint('zeros', only='changed')")
    assert await cleared.value("[first[0], changed[0], first.flags.owndata]") == [0, 1, False]


async def test_arrays_that_are_larger_than_their_memory_are_not_copied(cleared):
    report = await cleared.run("""
        import numpy as np
        wide = np.broadcast_to(np.arange(10), (10**11, 10))
        windows = np.lib.stride_tricks.sliding_window_view(np.arange(20_000), 1000)
        mapped = np.memmap("mapped", "i8", "w+", shape=(10**6, 100)); piece = mapped[5:7]
        every_other, dates = np.arange(40_000)[::-2], np.arange(20_000).astype("datetime64[D]")
        repld.checkpoint("arrays"); repld.restore("arrays")
        piece[0, 0] = 9
    """)
    assert " KB) as checkpoint" in report and "Not " not in report
    values = "wide[-1, 3], windows[7, 2], np.fromfile('mapped', 'i8', 501)[-1], every_other[1], dates[3].item().day"
    assert await cleared.value(f"[int(each) for each in ({values})]") == [3, 9, 9, 39_997, 4]


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("checkpoint('../up')", "cannot name a checkpoint"),
        ("checkpoint(3)", "cannot name a checkpoint"),
        ("checkpoint('autosave-1')", "are for autosaves"),
        ("checkpoint('a', only=['absent'])", "no variable absent"),
        ("checkpoint('a', only=[rows])", "names of variables"),
        ("restore('absent')", "no checkpoint 'absent'. This project has:"),
        ("restore('good', only=['absent'])", "It has: rows"),
    ],
)
async def test_a_bad_call_names_its_fault(cleared, call, named):
    reply = await cleared.exec(f"rows = [1]; repld.checkpoint('good'); repld.{call}")
    assert reply.is_error and named in reply.text


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda path: os.truncate(path, 100), "is damaged: it has 100 bytes"),
        (lambda path: path.write_bytes(b""), "not a file of saved state"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"abc", b"abd")), "its part of the file is damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"\n\1", b"\n\2", 1)), "saved by a newer repld"),
        (lambda path: path.chmod(0o620), "Other users can write"),
        (lambda path: path.parent.chmod(0o777), "Other users can write"),
        (lambda path: os.chown(path, 12345, -1) if not os.getuid() else pytest.skip("needs root"), "another user"),
    ],
)
async def test_a_file_that_cannot_be_trusted_is_not_loaded(cleared, saves, damage, named):
    await cleared.run("text = 'abc'; repld.checkpoint('harmed'); text = 'mine'")
    folder = saves(cleared.project)
    assert [oct(path.stat().st_mode)[-3:] for path in (folder, folder / "harmed.state")] == ["700", "600"]
    damage(folder / "harmed.state")
    reply = await cleared.exec("repld.restore('harmed')")
    folder.chmod(0o700)
    assert named in reply.text and await cleared.value("text") == "mine"


async def test_a_kill_in_the_middle_of_a_save_leaves_the_last_one_whole(cleared, saves):
    await cleared.run("rows = [1]; repld.checkpoint('safe')")
    await cleared.exec("""
        import os
        class Fatal:
            def __reduce__(self):
                os.kill(os.getpid(), 9)
        rows = [b"x" * 200_000, Fatal()]
        repld.checkpoint("safe")
    """)
    assert list(saves(cleared.project).glob("*.draft"))
    await cleared.run("repld.restore('safe'); repld_kernel = __import__('repld_kernel.savefiles.folder')")
    assert await cleared.value("rows") == [1]

    old = saves(cleared.project) / "autosave-1.state"
    for path in (old, old.with_name("kept.state")):
        shutil.copy(old.with_name("safe.state"), path)
        os.utime(path, (0, 0))
    new = shutil.copy(old, old.with_name("autosave-2.state"))
    await cleared.run("repld_kernel.limits.AUTOSAVE_TOTAL_BYTES = 1")
    await cleared.run("repld_kernel.savefiles.folder.SaveFolder('').expire()")
    assert new.exists()
    assert not list(old.parent.glob("*.draft")) and not old.exists() and old.with_name("kept.state").exists()


async def test_the_command_lists_and_removes(cleared):
    project = cleared.project
    await cleared.run("rows = [1]; repld.checkpoint('déjà vu')")
    listing = json.loads(project.cli("checkpoints", "--json", check=0).stdout)
    assert (listing[-1]["name"], listing[-1]["variables"]) == ("déjà vu", ["rows"])
    assert "no checkpoint 'typo'" in project.cli("checkpoints", "rm", "déjà vu", "typo", check=1).stderr
    assert "déjà vu" in project.cli("checkpoints", check=0).stdout
    project.cli("checkpoints", "rm", "déjà vu", check=0)
    assert "déjà vu" not in project.cli("checkpoints", check=0).stdout


@pytest.mark.parametrize("python", [lambda: sys.executable, other_python])
def test_a_stored_checkpoint_of_version_1_opens(project, saves, python):
    """It was saved by Python 3.11. Its data loads on any version, and its code only on that one."""
    assert struct.unpack_from("<I", FIXTURE.read_bytes(), 12) == (1,)
    project.env["REPLD_PYTHON"] = python()
    project.cli("exec", "repld.checkpoint('stored')", check=0)
    (saves(project) / "stored.state").write_bytes(FIXTURE.read_bytes())
    check = "print(rows, first is rows[0], picked[0] is rows[1], bytes(raw[:2]), len(raw), day, loads('1'))"
    result = project.cli("exec", f"repld.restore('stored'); import sys; print('on', sys.version); {check}", check=0)
    text = result.stdout + result.stderr
    assert "[{'n': 1}, {'n': 2}] True True b'ab' 65536 2026-01-02 1" in text
    if "on 3.11." in text:
        assert "Not restored" not in text
        assert project.cli("exec", "print(point.scaled(), point.size, double(4))", check=0).stdout == "6 3 8\n"
    else:
        assert "compiled by Python 3.11" in text
