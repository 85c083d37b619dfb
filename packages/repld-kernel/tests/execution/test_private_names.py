"""Each private name in `internals` still means what we take it to. The loop's are used by test_scheduler.py."""

import asyncio
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor

from repld_kernel.internals import event_loop, interpreter, pools


async def test_a_failure_can_be_seen_without_being_read():
    future, error = asyncio.get_running_loop().create_future(), KeyError()
    future.set_exception(error)
    assert event_loop.peek_failure(future) is error and event_loop.failure_is_unread(future)
    future.exception()
    assert not event_loop.failure_is_unread(future)


def test_cancelled_timers_do_not_pile_up():
    loop = event_loop.OpenLoop()
    for _ in range(1000):
        loop.add_timer(timer := asyncio.TimerHandle(loop.time() + 60, print, (), loop))
        timer.cancel()
    loop.call_soon(int)
    loop.collect()
    assert loop._timers == []
    loop.close()


def test_a_lock_knows_its_holder():
    lock = threading.RLock()
    assert not interpreter.is_held_here(lock)
    with lock:
        assert interpreter.is_held_here(lock)


def test_an_exception_is_set_only_for_a_thread_that_has_not_moved():
    release, caught = threading.Lock(), []
    release.acquire()

    def wait():
        try:
            release.acquire()
            time.sleep(0)
        except KeyError:
            caught.append(True)

    thread = threading.Thread(target=wait)
    thread.start()
    while (frame := interpreter.frames_by_thread()[thread.ident]).f_code is not wait.__code__:
        pass
    assert not interpreter.raise_in_thread(thread.ident, ValueError, frame, -2)
    while not interpreter.raise_in_thread(thread.ident, KeyError, frame, frame.f_lasti):
        pass
    release.release()
    thread.join()
    assert caught


def test_the_exits_handlers_can_be_run_early():
    program = """if 1:
        import atexit, concurrent.futures.thread
        from repld_kernel.internals import interpreter
        atexit.register(print, 'once')
        print([handler() for handler in interpreter.thread_exit_handlers()] != [])
        interpreter.run_exit_handlers()
        print('end')
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=30) == "True\nonce\nend\n"


def test_pools_tell_their_workers_and_their_jobs():
    context = multiprocessing.get_context("spawn")
    assert not pools.forks(context.Process()) and pools.forks(multiprocessing.get_context("fork").Process())
    with context.Pool(1) as pool:
        job = pool.apply_async(os.getpid)
        stuck = pool.apply_async(time.sleep, [60])
        job.get(30)
        assert pools.number_of(stuck) in pools.unfinished_jobs(pool)
        assert pools.pids_of_pool(pool)[0] in [child.pid for child in multiprocessing.active_children()]
    assert pools.unfinished_jobs(pool) == set()
    with ProcessPoolExecutor(1, context) as executor:
        assert [executor.submit(os.getpid).result(30)] == pools.pids_of_executor(executor)
