"""The scheduler and the loop's turns, with a thread of the test's standing in for the main one."""

import asyncio
import random
import threading
from concurrent.futures import Future
from contextvars import Context
from types import SimpleNamespace

import pytest

from repld_kernel.control.thread import Control
from repld_kernel.execution.loop import Home, KernelLoop
from repld_kernel.execution.scheduler import Scheduler
from repld_kernel.execution.turns import Turns

PATIENCE = 30


class Rig:
    def __init__(self):
        self.control, self.loop = Control(), KernelLoop()
        self.turns = Turns(self.loop)
        self.escaped = []
        self.turns.on_escape = self.escaped.append
        self.scheduler = Scheduler(self.loop, self.turns, self.control, SimpleNamespace(running=lambda: (None, None)))
        self.finished = False
        self.main = threading.Thread(target=self.scheduler.serve, args=[lambda: self.finished], daemon=True)
        self.main.start()
        self.loop.main_thread = self.main.ident
        self.control.start()
        self.turns.start()

    def submit(self, work=lambda: None, may_move=None):
        """The future gives whether the job ran on the main thread."""
        ran = Future()
        ran.task = SimpleNamespace(done=False)
        with self.control.lock:
            self.scheduler.submit(ran.task, lambda: ran.set_result([work(), self.on_main()][1]), may_move)
        return ran

    def hold_main(self):
        held, release = threading.Event(), threading.Event()
        job = self.submit(lambda: (held.set(), release.wait()))
        assert held.wait(PATIENCE)
        return job, release.set

    def start(self, coroutine, home):
        result = Future()

        async def run():
            result.set_result(await coroutine)

        result.task = self.loop.start_task(run(), home, Context())
        return result

    def on_main(self):
        return threading.current_thread() is self.main


@pytest.fixture(scope="module")
def rig():
    rig = Rig()
    yield rig
    rig.finished = True
    rig.scheduler.wake()
    rig.main.join(PATIENCE)
    assert not rig.main.is_alive() and rig.escaped == []


def test_jobs_wait_in_order_unless_they_may_move(rig):
    holder, release = rig.hold_main()
    order = []
    first, second = rig.submit(lambda: order.append(1), lambda: False), rig.submit(lambda: order.append(2))
    assert rig.submit(may_move=lambda: True).result(PATIENCE) is False
    assert order == [] and rig.scheduler.holder() is holder.task and rig.scheduler.is_waiting(first.task)
    release()
    assert first.result(PATIENCE) and second.result(PATIENCE) and order == [1, 2]


def test_only_the_main_threads_tasks_pause_while_it_is_held(rig):
    async def where():
        await asyncio.sleep(0.001)
        return rig.on_main()

    _, release = rig.hold_main()
    paused = rig.start(where(), Home.MAIN)
    assert rig.start(where(), Home.LOOP).result(PATIENCE) is False
    assert not paused.done()
    release()
    assert paused.result(PATIENCE) is True


def test_steps_keep_their_thread_and_their_order_and_never_overlap(rig):
    chance, inside, steps = random.Random(1), [], {Home.MAIN: [], Home.LOOP: []}

    async def work(home, number):
        for _ in range(300):
            inside.append(number)
            threading.Event().wait(0.00001)  # lets any other thread run
            assert inside.pop() == number and not inside and rig.on_main() == (home is Home.MAIN)
            steps[home].append(number)
            await asyncio.sleep(0)

    async def family(home):
        await asyncio.gather(*(work(home, number) for number in range(3)))

    families = [rig.start(family(home), home) for home in Home]
    while not all(each.task.done() for each in families):
        rig.submit(lambda: threading.Event().wait(chance.random() / 1000)).result(PATIENCE)
        threading.Event().wait(chance.random() / 1000)
    assert [each.task.exception() for each in families] == [None, None]
    assert steps[Home.MAIN] == steps[Home.LOOP] == [0, 1, 2] * 300


def test_a_job_handed_over_under_a_taken_lock_runs_later_and_in_order(rig):
    ran, finished = [], threading.Event()
    with rig.control.lock:
        other = threading.Thread(target=rig.control.hand_over, args=[lambda: ran.append("other thread")])
        other.start()
        other.join(PATIENCE)
        assert not rig.control.hand_over(lambda: (ran.append("this thread"), finished.set()))
        assert not other.is_alive() and ran == []
    assert finished.wait(PATIENCE) and ran == ["other thread", "this thread"]
