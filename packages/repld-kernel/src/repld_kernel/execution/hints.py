"""One line of advice for the mistakes that this kernel invites."""

from __future__ import annotations

import inspect
import re
import sys
import traceback

from repld_kernel.execution import frames


def hint_for(error: BaseException, headline: str, *, displaced: bool = False, on_loop: bool = False) -> str | None:
    """`displaced` says that the code ran off the main thread because another cell held it."""
    if isinstance(error, SyntaxError):
        line = (error.text or "").lstrip()
        if line.startswith(("!pip", "%pip", "pip install", "!uv")):
            return "Install packages from a shell, as in `uv add NAME`; they can then be imported with no restart."
        if line.startswith("!"):
            return "This is plain Python with no `!`: use subprocess.run(command, shell=True)."
        if line.startswith("%"):
            return "This is plain Python with no `%` magics: use time.perf_counter(), timeit or os.chdir()."
    if "no running event loop" in headline or "no current event loop" in headline:
        return "This code ran outside the loop. Use defer(coro), or add `await asyncio.sleep(0)` to the cell."
    if "cannot be called from a running event loop" in headline:
        return "This cell runs on the loop, so use `await` there, or move the call to a cell with no `await`."
    if type(error).__name__ == "SynchronousOnlyOperation":
        return "This cell runs on the loop. Put the ORM call in a cell that has no `await`."
    if on_loop and "Timeout" in type(error).__name__ and not _was_awaiting(error):
        return "This cell runs on the loop, so a blocking call stalls any in-kernel server. Use an async client."
    if displaced and ("same thread" in headline or "main thread" in headline):
        return "Another cell held the main thread, so this one ran on another. Run it again once that has ended."
    if "SQLite objects created in a thread" in headline:
        return "Background code runs on another thread than cells. Connect there, or pass check_same_thread=False."
    if _is_left_out_of_worker(error):
        return "That variable cannot be pickled, so the worker did not get it. Make it in the pool's initializer."
    if isinstance(error, ModuleNotFoundError) and not hasattr(error, "__notes__"):
        return f"The kernel runs {sys.executable}. After `uv add NAME` in the project, import again."
    return None


def _is_left_out_of_worker(error: BaseException) -> bool:
    if type(error) is not NameError or "RemoteTraceback" not in type(error.__cause__).__name__:
        return False
    name = re.match(r"name '(\w+)'", str(error))
    return name is not None and name[1] in vars(sys.modules["__main__"])


def _was_awaiting(error: BaseException) -> bool:
    """Whether the call that the cell made, and that raised `error`, was a coroutine's."""
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    called = [code for code in codes if not frames.is_ours(code.co_filename)][1:]
    return not called or bool(called[0].co_flags & inspect.CO_COROUTINE)
