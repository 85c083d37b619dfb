"""Starts a job and follows its events until it ends: `python events.py`."""

import asyncio

from repld_bridge import Bridge

JOB = """
def job():
    for part in (1, 2, 3):
        notify(f"part {part} of 3", kind="progress")
    return "all done"

defer(job)
"""


async def main() -> None:
    async with Bridge(channels=False) as bridge:
        with bridge.listening() as events:
            await bridge.call_tool("exec", {"code": JOB, "timeout": 30})
            async for event in events:
                print(event["content"])
                if event["meta"].get("kind") == "task_done":
                    break


if __name__ == "__main__":
    asyncio.run(main())
