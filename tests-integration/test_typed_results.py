"""Text that only looks like a value, a picture or one of the kernel's events is not taken for one."""

import json
import signal

from harness import RawBridge, eventually


async def test_a_value_survives_more_output_than_is_kept(shared_agent):
    code = 'import repld_kernel.limits as limits; limits.SPILL_HEAD_BYTES = 2**20; print("x" * 2_000_000); 42'
    outcome = json.loads(shared_agent.project.cli("exec", "--json", code, check=1).stdout)
    assert outcome["value"] == "42" and outcome["output"].endswith("xxx\n")
    outcome = json.loads(shared_agent.project.cli("exec", "--json", 'print("_2 = 7")', check=0).stdout)
    assert (outcome["output"], outcome["value"]) == ("_2 = 7\n", None)


async def test_a_users_event_is_not_taken_for_the_kernels(kernel):
    for kind in ("init_error", "gist_deps", "task_done"):
        assert kernel.project.cli("exec", f"notify('mine', kind={kind!r})", check=0).stderr == ""
        assert (await kernel.push("mine", kind=kind)).meta["origin"] == "user"
    assert kernel.project.cli("log").stdout.count("origin=user") == 3
    assert "[task_done origin=user] mine" in (await kernel.call("wait")).text


async def test_a_result_that_a_dead_bridge_never_passed_on_reaches_the_next_agent(project, connect):
    with RawBridge(project) as bridge:
        assert "delivered" in bridge.call("exec", code="'delivered'", timeout=30)
        code = f"__import__('os').kill({bridge.process.pid}, {signal.SIGSTOP:d}); 'stranded'"
        bridge.send("tools/call", {"name": "exec", "arguments": {"code": code, "timeout": 30}})
        await eventually(lambda: "_2 = 'stranded'" in project.cli("log").stdout)
    events = (await (await connect()).call("wait")).text
    assert "[task_done]" in events and "_2 = 'stranded'" in events and "delivered" not in events
