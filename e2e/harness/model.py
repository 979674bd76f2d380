"""A model on loopback that says what a test has queued, and keeps what it was asked."""

import json
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Thread
from typing import Any


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class UseTool:
    name: str
    arguments: Mapping[str, object]


@dataclass(frozen=True)
class Refuse:
    """Answers with an error that no client retries."""


Reply = Say | UseTool | Refuse

ACKNOWLEDGEMENT = Say("Understood.")

_serial = count(1)


def _chat_completions(reply: Say | UseTool) -> Iterator[str]:
    def event(delta: object, finish: str | None = None, **more: object) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return f"data: {json.dumps({'id': 'scripted', 'choices': [choice], **more})}\n\n"

    usage = {"prompt_tokens": 64, "completion_tokens": 16, "total_tokens": 80}
    if isinstance(reply, Say):
        yield event({"role": "assistant", "content": reply.text})
        yield event({}, "stop", usage=usage)
    else:
        yield event({"role": "assistant", "content": f"Using {reply.name}."})
        # OpenCode 1.x snapshots the project once the reply begins, and does not make tools wait.
        time.sleep(0.5)
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": f"tool-{next(_serial)}", "type": "function", "function": function}
        yield event({"tool_calls": [call]})
        yield event({}, "tool_calls", usage=usage)
    yield "data: [DONE]\n\n"


# An agent with another wire format adds its endpoint here.
STREAMS: dict[str, Callable[[Say | UseTool], Iterator[str]]] = {
    "/v1/chat/completions": _chat_completions,
}


class Model:
    def __init__(self) -> None:
        self._script: deque[Reply] = deque()
        self._requests: list[Any] = []
        model = self

        class Endpoint(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                model._answer(self)

            def log_message(self, format: str, *args: object) -> None:
                """Keeps requests out of the test report."""

        server = ThreadingHTTPServer(("127.0.0.1", 0), Endpoint)
        self.url = f"http://127.0.0.1:{server.server_port}/v1"
        Thread(target=server.serve_forever, daemon=True).start()

    def during(self, action: Callable[[], object], *replies: Reply) -> list[Any]:
        """The requests that `action` causes. They get `replies`, and then acknowledgements."""
        self._script, self._requests = deque(replies), []
        action()
        if self._script:
            raise AssertionError(f"the agent never asked for {self._script[0]}")
        return self._requests

    def _answer(self, http: BaseHTTPRequestHandler) -> None:
        self._requests.append(json.loads(http.rfile.read(int(http.headers["Content-Length"]))))
        reply = self._script.popleft() if self._script else ACKNOWLEDGEMENT
        if isinstance(reply, Refuse):
            http.send_error(HTTPStatus.BAD_REQUEST, "Refused by the script")
            return
        http.send_response(HTTPStatus.OK)
        http.send_header("Content-Type", "text/event-stream")
        http.end_headers()
        for event in STREAMS[http.path](reply):
            http.wfile.write(event.encode())


@cache
def shared_model() -> Model:
    """One for the process, because recorded configs hold its port."""
    return Model()
