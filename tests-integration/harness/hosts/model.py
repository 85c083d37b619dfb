"""A model's API whose every answer comes from the test."""

import itertools
import json
import queue
import threading
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness.hosts.dialects import BY_PATH, is_the_models


def strings_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for each in value for text in strings_in(each)]
    return [value] if isinstance(value, str) else []


class Prompt:
    """One request of a host's, which waits for `answer`."""

    def __init__(self, dialect, body):
        self.answer = Future()
        self.everything = "\n".join(strings_in(body))
        since = itertools.takewhile(lambda item: not is_the_models(item), reversed(body[dialect.history]))
        self.items = list(since)[::-1]
        """What the host has added since the model last spoke."""
        self.news = "\n".join(strings_in(self.items))
        # Hosts also ask for titles and the like.
        self.is_a_turn = '"tools": [{' in json.dumps(body) and "format" not in body.get("text", {})

    def __repr__(self):
        return f"Prompt({self.news[-3000:]!r})"


class Model:
    def __init__(self, listener):
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.prompts = queue.Queue()
        self._asked = []
        self._server = ThreadingHTTPServer(listener.getsockname(), _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket = listener
        self._server.ask = self._ask
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self._server.shutdown()
        for prompt in self._asked:
            prompt.answer.cancel()

    def _ask(self, dialect, body):
        self._asked.append(prompt := Prompt(dialect, body))
        serial = len(self._asked)
        if not prompt.is_a_turn:
            return dialect.stream("Aside.", serial)
        self.prompts.put(prompt)
        return dialect.stream(prompt.answer.result(), serial)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        dialect = next((dialect for end, dialect in BY_PATH.items() if path.endswith(end)), None)
        if dialect is None:
            self.send_error(404)
            return
        with suppress(CancelledError, ConnectionError):  # the test or the host has ended
            events = self.server.ask(dialect, json.loads(body))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass
