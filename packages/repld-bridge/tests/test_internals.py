from mcp.server import Server

from repld_bridge import internals


def test_the_sdk_still_traces_through_its_middleware_list():
    server = Server("test")
    assert [type(each).__name__ for each in server.middleware] == ["OpenTelemetryMiddleware"]
    internals.turn_off_tracing(server)
    assert server.middleware == []
