"""Calls on the agent's `tab`, each with the words that its reply must hold."""


async def succeed(agent, calls):
    for call, words in calls.items():
        assert words in await agent.run(f"await tab.{call}"), call


async def fail(agent, calls):
    for call, words in calls.items():
        text = await failure(agent, call)
        assert words in text, text


async def failure(agent, call):
    reply = await agent.exec(f"await tab.{call}")
    assert reply.is_error, reply
    return reply.text
