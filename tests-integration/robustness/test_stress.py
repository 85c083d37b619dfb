"""Thousands of randomly timed cancels among bystanders, through the kernel's own client for speed."""

import asyncio
import random
from collections import Counter

from repld_kernel.client import Client
from repld_kernel.client.aio import AsyncioConnection
from repld_kernel.protocol.requests import Follow

SET_UP = """
import asyncio, logging, time
harm, progress = [], {'loop': 0, 'thread': 0}
def spin(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end: pass
async def on_loop():
    while True:
        try:
            spin(0.0002); await asyncio.sleep(0.002); progress['loop'] += 1
        except BaseException as error:
            harm.append(repr(error))
def on_thread():
    while True:
        try:
            spin(0.0002); time.sleep(0.002); progress['thread'] += 1
        except BaseException as error:
            harm.append(repr(error))
defer(on_loop); defer(on_thread);
"""
CHECK_BYSTANDERS = """
before = dict(progress)
while any(progress[name] == before[name] for name in before): await asyncio.sleep(0.01)
print(harm)
"""
# Lengths on both sides of the moment when the loop is lent, so that cancels race starts, hand-overs and ends.
BODIES = [
    "spin({t})",
    "time.sleep({t})",
    "for _ in range(int({t} * 20000)): print('x')",
    "for _ in range(int({t} * 3000)): logging.warning('x')",
    "await asyncio.sleep({t})",
    "await asyncio.sleep(0); spin({t})",
    "await asyncio.sleep(0); time.sleep({t} * 3)",
    "await asyncio.to_thread(spin, {t})",
    "asyncio.run(asyncio.sleep({t}))",
]
WORKERS, ROUNDS = 8, 300


async def test_cancels_hit_only_their_task_and_each_task_ends_once(project, monkeypatch):
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    client = Client(str(project.path), "command", connection=AsyncioConnection)
    endings = Counter()
    client.on_record = lambda record: record["type"] == "end" and endings.update([record["task"]["task_id"]])
    assert (await client.exec(SET_UP, 30))["state"] == "done"
    await client.request(Follow())
    states = Counter()

    async def work(seed):
        chance = random.Random(seed)
        for _ in range(ROUNDS):
            code = chance.choice(BODIES).format(t=chance.choice([0, 0.001, 0.005, 0.019, 0.022]))
            task = await client.exec(code, chance.random() * chance.choice([0.001, 0.025]))
            is_victim = chance.random() < 0.85
            outcome = await client.cancel(task["task_id"]) if is_victim else None
            task = await client.get_task(task["task_id"], 60)
            assert task["state"] in (("done", "cancelled") if is_victim else ("done",)), (code, task)
            assert not (outcome and outcome["cancelled"]) or task["state"] == "cancelled"
            states[task["state"]] += 1

    await asyncio.gather(*map(work, range(WORKERS)))
    assert len(endings) == WORKERS * ROUNDS and set(endings.values()) == {1}
    assert states["cancelled"] > 100 and states["done"] > 100
    assert (await client.exec(CHECK_BYSTANDERS, 30))["text"] == "[]\n"
    client.close()
