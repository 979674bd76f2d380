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
    # A large count makes an agent compact before its next request.
    input_tokens: int = 64


@dataclass(frozen=True)
class UseTool:
    name: str
    arguments: Mapping[str, object]
    namespace: str | None = None
    input_tokens: int = 64


@dataclass(frozen=True)
class Refuse:
    """Answers with an error that no client retries."""


@dataclass(frozen=True)
class Decide:
    """Picks the reply once the request is there, and may take its time."""

    reply_to: Callable[[Any], Say | UseTool]


Reply = Say | UseTool | Refuse | Decide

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


def _named_event(kind: str, **fields: object) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def _responses(reply: Say | UseTool) -> Iterator[str]:
    serial = next(_serial)
    item: dict[str, object]
    if isinstance(reply, Say):
        content = [{"type": "output_text", "text": reply.text}]
        item = {"type": "message", "id": f"msg_{serial}", "role": "assistant", "content": content}
    else:
        item = {
            "type": "function_call",
            "call_id": f"call_{serial}",
            "name": reply.name,
            "namespace": reply.namespace,
            "arguments": json.dumps(reply.arguments),
        }
    tokens = reply.input_tokens
    usage = {"input_tokens": tokens, "output_tokens": 16, "total_tokens": tokens + 16}
    yield _named_event("response.created", response={"id": f"resp_{serial}"})
    yield _named_event("response.output_item.done", item=item)
    yield _named_event("response.completed", response={"id": f"resp_{serial}", "usage": usage})


def _messages(reply: Say | UseTool) -> Iterator[str]:
    serial = next(_serial)
    block: dict[str, object]
    if isinstance(reply, Say):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": reply.text}
    else:
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": reply.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        stop = "tool_use"
    usage = {"input_tokens": reply.input_tokens, "output_tokens": 16}
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": "scripted"}
    yield _named_event("message_start", message={**message, "content": [], "usage": usage})
    yield _named_event("content_block_start", index=0, content_block=block)
    yield _named_event("content_block_delta", index=0, delta=delta)
    yield _named_event("content_block_stop", index=0)
    yield _named_event("message_delta", delta={"stop_reason": stop}, usage=usage)
    yield _named_event("message_stop")


# An agent with another wire format adds its endpoint here.
STREAMS: dict[str, Callable[[Say | UseTool], Iterator[str]]] = {
    "/v1/chat/completions": _chat_completions,
    "/v1/responses": _responses,
    "/v1/messages?beta=true": _messages,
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
        request = json.loads(http.rfile.read(int(http.headers["Content-Length"])))
        self._requests.append(request)
        reply = self._script.popleft() if self._script else ACKNOWLEDGEMENT
        if isinstance(reply, Decide):
            reply = reply.reply_to(request)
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
