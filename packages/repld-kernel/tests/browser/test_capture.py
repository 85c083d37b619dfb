import itertools

import pytest

from repld_kernel.browser import limits
from repld_kernel.browser.capture.console import Console
from repld_kernel.browser.capture.messages import EventStream, Messages
from repld_kernel.browser.capture.traffic import Traffic
from repld_kernel.browser.errors import BrowserError


def sent(request_id, kind="Fetch", **more):
    request = {"url": f"https://a.test/{request_id}", "method": "GET", "headers": {}}
    facts = {"requestId": str(request_id), "loaderId": "l", "timestamp": 1.0, "type": kind, "request": request}
    return "requestWillBeSent", facts | more


def test_traffic_is_bounded_and_assets_push_out_no_call():
    traffic = Traffic()
    for number in range(limits.API_REQUESTS + 1):
        traffic.on_event(None, *sent(number))
    for number in range(3 * limits.ASSET_REQUESTS):
        traffic.on_event(None, *sent(f"asset{number}", "Script"))
    assert [each.id for each in traffic.requests(assets=False)] == list(range(2, limits.API_REQUESTS + 2))
    assert len(traffic.requests(assets=True)) == limits.API_REQUESTS + limits.ASSET_REQUESTS
    assert traffic.dropped == 1
    with pytest.raises(BrowserError, match="no request 1"):
        traffic.find(1)


@pytest.mark.parametrize("places", list(itertools.combinations(range(5), 2)))
def test_each_hop_gets_its_own_wire_headers_whenever_they_come(places):
    cached = sent(1, redirectResponse={"status": 301, "headers": {}}, redirectHasExtraInfo=False)
    moved = sent(1, redirectResponse={"status": 302, "headers": {}}, redirectHasExtraInfo=True)
    events = [sent(1), cached, moved]
    for place, cookie in zip(places, ("second", "third"), strict=True):
        events.insert(place, ("requestWillBeSentExtraInfo", {"requestId": "1", "headers": {"Cookie": cookie}}))
    traffic = Traffic()
    for event in events:
        traffic.on_event(None, *event)
    hops = [each.details() for each in traffic.requests(assets=False)]
    assert [(hop["status"], hop["request_headers"].get("cookie")) for hop in hops] == [
        (301, None),
        (302, "second"),
        (None, "third"),
    ]


def test_the_console_is_bounded_and_counts_repeats():
    console = Console()
    for number in range(2 * limits.CONSOLE_MESSAGES):
        for text in (str(number), "again"):
            console.add({"level": "log", "text": text, "source": ""})
    rows = console.rows()
    assert len(rows) == limits.CONSOLE_MESSAGES
    assert (rows[-1]["text"], rows[-1]["count"]) == ("again", 2 * limits.CONSOLE_MESSAGES)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_an_event_stream_reads_the_same_wherever_it_is_cut(line_end):
    lines = [
        "\ufeffevent: price",
        "data: é",
        "data:two",
        "",
        ": a comment",
        "event: empty",
        "",
        "data",
        "",
        "data: cut",
    ]
    body = line_end.join(lines).encode()
    for cut in range(len(body)):
        stream = EventStream()
        assert stream.feed(body[:cut]) + stream.feed(body[cut:]) == [("price", "é\ntwo"), ("message", "")]


def test_messages_are_bounded_in_number_and_in_size():
    messages = Messages()
    for number in range(limits.STREAM_MESSAGES + 2):
        messages.add(1, str(number))
    assert (messages.all()[0].data, messages.dropped) == ("2", 2)
    messages.add(1, bytes(limits.TRANSFER_BYTES))
    assert len(messages.all()) == 1


def test_a_socket_that_was_open_before_the_capture_gets_a_row():
    traffic = Traffic()
    traffic.on_event(
        None, "webSocketFrameReceived", {"requestId": "7", "response": {"opcode": 1, "payloadData": "[1]"}}
    )
    assert [each.messages for each in traffic.requests(assets=False)] == [1]
    assert traffic.messages.all()[0].row()["data"] == [1]
