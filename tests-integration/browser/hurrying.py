from contextlib import asynccontextmanager

from repld_kernel.browser import limits


@asynccontextmanager
async def shortened(agent, limit, seconds):
    """Spares a test one of the browser's real waits, in the agent's kernel."""
    setting = f"import repld_kernel.browser.limits as _limits; _limits.{limit} = "
    await agent.run(f"{setting}{seconds}")
    try:
        yield
    finally:
        await agent.run(f"{setting}{getattr(limits, limit)}")
