"""One ordered record a task, and the preview of it."""

import base64
import io
from pathlib import Path

from PIL import Image

from harness import eventually


async def test_every_source_is_recorded_in_order_from_the_first_byte(kernel):
    reply = await kernel.exec("""
        import concurrent.futures, contextvars, ctypes, logging, os, subprocess, sys, threading
        print('print')
        logging.warning('logged')
        os.write(1, b'descriptor\\n')
        print('stderr', file=sys.stderr)
        subprocess.run(['echo', 'child'])
        os.system('echo shell > /dev/stderr')
        ctypes.CDLL(None).puts(b'C code')
        print('line'); os.write(1, b'before a blank line\\n'); print()
        contextvars.Context().run(print, 'no task')
        sys.stdout.buffer.write(b'buffer\\n')
        thread = threading.Thread(target=print, args=['thread']); thread.start(); thread.join()
        with concurrent.futures.ThreadPoolExecutor() as pool: pool.submit(print, 'pool').result()
        os.write(sys.stderr.fileno(), b'last moment');
    """)
    expected = (
        "print\nWARNING:root:logged\ndescriptor\nstderr\nchild\nshell\nC code\nline\nbefore a blank line\n\n"
        "no task\nbuffer\nthread\npool\nlast moment"
    )
    assert reply.text == expected
    pid = await kernel.value("os.getpid()")
    spill = kernel.project.runtime / "repld" / f"{pid}-{reply.meta['task_id']}.out"
    assert reply.meta["spill_path"] == str(spill)
    assert spill.read_text() == expected
    assert (spill.stat().st_mode & 0o777, spill.parent.stat().st_mode & 0o777) == (0o600, 0o700)


async def test_overlapping_cells_keep_their_own_output(kernel):
    await kernel.run("import subprocess, threading; go = threading.Event()")
    first = await kernel.begin("go.wait(); print('one'); subprocess.run(['echo', 'child one']);")
    second = await kernel.run("print('two'); subprocess.run(['echo', 'child two']); go.set()")
    assert second == "two\nchild two"
    assert (await kernel.finished(first))["text"] == "one\nchild one\n"


async def test_a_thread_or_a_child_that_outlives_its_cell_writes_ambient_output(kernel):
    await kernel.run("""
        import threading
        go = threading.Event()
        thread = threading.Thread(target=lambda: (go.wait(), print('straggler'))); thread.start()
    """)
    assert await kernel.run("go.set(); thread.join()") == "(no output)"
    assert (await kernel.task("ambient"))["text"] == "straggler\n"
    await kernel.run("import subprocess\nchild = subprocess.Popen(['cat'], stdin=subprocess.PIPE)")
    assert await kernel.run("child.communicate(b'late\\n');") == "(no output)"

    async def ambient():
        return (await kernel.task("ambient"))["text"] == "straggler\nlate\n"

    await eventually(ambient)


async def test_long_output_shows_head_and_tail_within_the_budget(kernel):
    assert await kernel.run("print('é' * 7999)") == "é" * 7999
    reply = await kernel.exec("for n in range(100_000): print('line', n)")
    assert 7000 < len(reply.text) <= 8000
    assert reply.text.startswith("line 0\nline 1\n") and reply.text.endswith("line 99999")
    assert reply.meta["spill_path"] in reply.text
    assert Path(reply.meta["spill_path"]).read_text() == "".join(f"line {n}\n" for n in range(100_000))


async def test_preview_drops_colour_collapses_progress_bars_and_keeps_the_exception_line(kernel):
    reply = await kernel.exec("""
        print('\\x1b[31mred\\x1b[0m', end='\\r\\n')
        for n in range(3001): print(f'\\r{n}/3000', end='')
    """)
    assert reply.text == "red\n3000/3000"
    assert b"\x1b[31m" in Path(reply.meta["spill_path"]).read_bytes()
    reply = await kernel.exec("print('x\\n' * 9000); raise ValueError('the cause\\n' + 'detail\\n' * 9000)")
    assert "ValueError: the cause" in reply.text and len(reply.text) <= 8000


async def test_c_code_that_holds_the_gil_can_overfill_the_pipe(kernel):
    reply = await kernel.exec("""
        import ctypes
        data = b''.join(b'%07d\\n' % n for n in range(200_000))
        ctypes.PyDLL(None).puts(data)
        print('after')
    """)
    expected = "".join(f"{n:07}\n" for n in range(200_000)) + "\nafter\n"
    assert Path(reply.meta["spill_path"]).read_text() == expected


def picture(block):
    return Image.open(io.BytesIO(base64.b64decode(block.data)))


async def test_pictures_reach_the_agent_and_are_saved(kernel):
    assert await kernel.value("[m for m in ('PIL', 'matplotlib') if m in __import__('sys').modules]") == []
    reply = await kernel.exec("from PIL import Image\nImage.new('RGB', (5000, 100), 'red')")
    assert picture(reply.images[0]).size == (2000, 40)
    assert picture(reply.images[0]).getpixel((0, 0))[:3] == (255, 0, 0)
    saved = reply.meta["spill_path"].removesuffix(".out") + "-1.png"
    assert saved in reply.text and Image.open(saved).size == (5000, 100)

    reply = await kernel.exec("""
        import io
        class Photo:
            def _repr_jpeg_(self):
                Image.new('RGB', (3, 2)).save(buffer := io.BytesIO(), 'JPEG')
                return buffer.getvalue()
        display(Photo(), Image.new('CMYK', (4, 4)), {'plain': 1})
    """)
    assert [picture(block).size for block in reply.images] == [(3, 2), (4, 4)]
    assert reply.images[0].mime_type == "image/jpeg" and reply.text.endswith("{'plain': 1}")


async def test_matplotlib_figures_are_pictures(kernel):
    reply = await kernel.exec(
        "import matplotlib.pyplot as plt\nplt.plot([1, 2]); plt.figure(); plt.plot([2]); plt.show()"
    )
    assert len(reply.images) == 2
    reply = await kernel.exec("for _ in range(10): plt.figure(figsize=(1, 1)).add_subplot().set_axis_off()")
    assert len(reply.images) == 8 and "2 more figures were closed unshown" in reply.text
    for last_line in (
        "plt.plot([1])",
        "plt.plot([1]); plt.title('t')",
        "plt.hist([1, 2])",
        "plt.subplots(2)[1]",
        "plt.plot([1]); plt.grid()",
    ):
        assert len((await kernel.exec(last_line)).images) == 1
    await kernel.run("plt.savefig('seen.png')")
    assert len(Image.open(kernel.project.path / "seen.png").getcolors(10_000)) > 1
    assert (await kernel.exec("plt.plot([1]);")).images == []
    assert len((await kernel.exec("plt.title('built in two cells')")).images) == 1
    assert (await kernel.exec("plt.plot([1]); 1 / 0")).images == []
    assert (await kernel.exec("plt.show()")).images == []
    assert len((await kernel.exec("figure, axes = plt.subplots(); axes.plot([1]); figure")).images) == 1


async def test_a_broken_picture_is_never_sent(kernel):
    code = "class Bad:\n    def _repr_png_(self): return {}\nBad()"
    for data, told in ((b"not a picture", "neither a PNG"), (b"\x89PNG truncated", "cannot be shown")):
        reply = await kernel.exec(code.format(data))
        assert reply.images == [] and told in "".join(block.text for block in reply.result.content)


async def test_threads_that_write_at_once_lose_nothing(kernel):
    reply = await kernel.exec("""
        import os, sys, threading
        sys.setswitchinterval(1e-5)
        def count(name, write):
            for n in range(20_000): write(f'{name} {n}\\n')
        writers = {'a': sys.stdout.write, 'b': sys.stdout.write, 'c': sys.stderr.write}
        writers['d'] = lambda text: os.write(1, text.encode())
        threads = [threading.Thread(target=count, args=item) for item in writers.items()]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
    """)
    lines = Path(reply.meta["spill_path"]).read_text().splitlines()
    for name in "abcd":
        assert [line for line in lines if line[0] == name] == [f"{name} {n}" for n in range(20_000)]
