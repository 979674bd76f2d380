"""The HTTP API of `opencode serve`, with one set of verbs over both major versions."""

import json
import os
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import PurePath
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from e2e.harness.model import UseTool
from e2e.harness.waiting import PATIENCE_SECONDS, wait_until
from e2e.releases import Release

# Three for each test process, below the range that the kernel hands out.
PORTS = range(11_000 + os.getpid() % 7_000, 32_000, 7_000)
PORT = PORTS[0]
PASSWORD = "loopback-only"
PROVIDER = "scripted"
MODEL = "parrot"

_DIRECT = build_opener(ProxyHandler({}))


class ApiError(Exception):
    pass


class Api(ABC):
    names_its_folder = False
    """Otherwise a request is for the folder in which the server was started."""

    def __init__(self, project: PurePath, port: int) -> None:
        self.url = f"http://127.0.0.1:{port}"
        self.port = port
        self.project = project

    def request(self, route: str, body: object = None, timeout: float = PATIENCE_SECONDS) -> Any:
        """Sends a route such as "GET /session", and returns the decoded answer."""
        with self._open(route, body, timeout) as response:
            return json.loads(response.read() or "null")

    @contextmanager
    def updates(self, route: str) -> Iterator[Iterator[Any]]:
        """The events that a client gets from now on."""
        with self._open(route, None, PATIENCE_SECONDS) as response:
            events = (json.loads(line[5:]) for line in response if line.startswith(b"data:"))
            # The greeting shows that the server has begun to send.
            next(events)
            yield events

    def _open(self, route: str, body: object, timeout: float) -> Any:
        method, path = route.split()
        data = None if body is None else json.dumps(body).encode()
        request = Request(
            self.url + path, data, {"Content-Type": "application/json"}, method=method
        )
        login = b64encode(f"opencode:{PASSWORD}".encode()).decode()
        request.add_header("Authorization", f"Basic {login}")
        if self.names_its_folder:
            request.add_header("X-OpenCode-Directory", str(self.project))
        try:
            return _DIRECT.open(request, timeout=timeout)
        except HTTPError as error:
            raise ApiError(f"{route} gave {error.code}: {error.read(500)!r}") from None

    def _way_from(self, top: str) -> str:
        return "/".join(self.project.relative_to(top).parts)

    def await_ready(self, require_running: Callable[[], None]) -> None:
        def answers() -> bool:
            require_running()
            try:
                return self._is_ready()
            except (OSError, HTTPException, ApiError):
                return False

        wait_until(answers, "OpenCode to open its database")

    @abstractmethod
    def _is_ready(self) -> bool:
        """Asks briefly, because a request that arrives during start-up may never be answered."""

    @abstractmethod
    def new_session(self, title: str) -> str: ...

    @abstractmethod
    def listed(self) -> set[str]:
        """The sessions of the project's folder, asked for as the terminal UI does."""

    @abstractmethod
    def send(self, session: str, text: str, png_uri: str | None = None) -> None:
        """Returns when the turn is over."""

    @abstractmethod
    def prompts(self, session: str) -> list[str]:
        """The ids of the user's messages, oldest first."""

    @abstractmethod
    def compact(self, session: str) -> None: ...

    @abstractmethod
    def fork(self, session: str) -> str: ...

    @abstractmethod
    def undo(self, session: str, prompt: str) -> None:
        """Goes back to before `prompt`. The revert is pending until Redo or the next prompt."""

    @abstractmethod
    def redo(self, session: str) -> None: ...

    @abstractmethod
    def file_tool(self, tool: str, name: str, **arguments: str) -> UseTool: ...

    @abstractmethod
    def shell_tool(self, command: str) -> UseTool: ...

    @abstractmethod
    def subagent_tool(self, task: str) -> UseTool: ...


class Api1(Api):
    def _is_ready(self) -> bool:
        return isinstance(self.request("GET /session", timeout=2), list)

    def new_session(self, title: str) -> str:
        return str(self.request("POST /session", {"title": title})["id"])

    def listed(self) -> set[str]:
        # Releases that store no path ignore it, and go by the folder.
        query = {
            "directory": self.project,
            "path": self._way_from(self.request("GET /path")["worktree"]),
        }
        return {it["id"] for it in self.request(f"GET /session?{urlencode(query)}")}

    def send(self, session: str, text: str, png_uri: str | None = None) -> None:
        picture = [{"type": "file", "mime": "image/png", "url": png_uri}] if png_uri else []
        body = {"parts": [{"type": "text", "text": text}, *picture]}
        if error := self.request(f"POST /session/{session}/message", body)["info"].get("error"):
            raise ApiError(f"the turn failed: {error}")

    def prompts(self, session: str) -> list[str]:
        infos = (message["info"] for message in self.request(f"GET /session/{session}/message"))
        return [info["id"] for info in infos if info["role"] == "user"]

    def compact(self, session: str) -> None:
        self.request(
            f"POST /session/{session}/summarize", {"modelID": MODEL, "providerID": PROVIDER}
        )

    def fork(self, session: str) -> str:
        return str(self.request(f"POST /session/{session}/fork", {})["id"])

    def undo(self, session: str, prompt: str) -> None:
        self.request(f"POST /session/{session}/revert", {"messageID": prompt})

    def redo(self, session: str) -> None:
        self.request(f"POST /session/{session}/unrevert", {})

    def file_tool(self, tool: str, name: str, **arguments: str) -> UseTool:
        return UseTool(tool, {"filePath": str(self.project / name), **arguments})

    def shell_tool(self, command: str) -> UseTool:
        return UseTool("bash", {"command": command, "description": command})

    def subagent_tool(self, task: str) -> UseTool:
        return UseTool("task", {"subagent_type": "general", "description": task, "prompt": task})


class Api2(Api):
    def _is_ready(self) -> bool:
        migration = self.request("GET /api/experimental/migration/v1", timeout=2)
        return bool(migration["status"] == "completed")

    def new_session(self, title: str) -> str:
        body = {
            "location": {"directory": str(self.project)},
            "model": {"id": MODEL, "providerID": PROVIDER},
            "title": title,
        }
        return str(self.request("POST /api/session", body)["data"]["id"])

    def listed(self) -> set[str]:
        project = self.request("GET /api/location")["project"]
        query = {"project": project["id"], "subpath": self._way_from(project["directory"])}
        found = self.request(f"GET /api/session?{urlencode(query)}&limit=100")
        return {session["id"] for session in found["data"]}

    def send(self, session: str, text: str, png_uri: str | None = None) -> None:
        pictures = [{"uri": png_uri}] if png_uri else []
        self._work(session, "prompt", {"text": text, "files": pictures})
        outcome = self._messages(session, "order=desc&limit=1")[0]
        if outcome.get("outcome") != "succeeded":
            raise ApiError(f"the turn ended with {outcome}")

    def prompts(self, session: str) -> list[str]:
        messages = self._messages(session, "order=asc&limit=200")
        return [message["id"] for message in messages if message["type"] == "user"]

    def compact(self, session: str) -> None:
        self._work(session, "compact", {})

    def fork(self, session: str) -> str:
        return str(self.request(f"POST /api/session/{session}/fork", {})["data"]["id"])

    def undo(self, session: str, prompt: str) -> None:
        self.request(f"POST /api/session/{session}/revert/stage", {"messageID": prompt})

    def redo(self, session: str) -> None:
        self.request(f"DELETE /api/session/{session}/revert")

    def commit_undo(self, session: str) -> None:
        """Ends a pending revert as the next prompt would."""
        self.request(f"POST /api/session/{session}/revert/commit")

    def file_tool(self, tool: str, name: str, **arguments: str) -> UseTool:
        return UseTool(tool, {"path": str(self.project / name), **arguments})

    def shell_tool(self, command: str) -> UseTool:
        return UseTool("shell", {"command": command, "description": command})

    def subagent_tool(self, task: str) -> UseTool:
        return UseTool("subagent", {"agent": "general", "description": task, "prompt": task})

    def _work(self, session: str, verb: str, body: object) -> None:
        self.request(f"POST /api/session/{session}/{verb}", body)
        self.request(f"POST /api/experimental/session/{session}/wait")

    def _messages(self, session: str, query: str) -> Any:
        return self.request(f"GET /api/session/{session}/message?{query}")["data"]


def api_for(release: Release, project: PurePath, port: int = PORT) -> Api:
    return (Api1 if release.number < (2,) else Api2)(project, port)
