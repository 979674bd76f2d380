"""An npm registry on loopback with one package, whose versions a test publishes."""

import io
import json
import tarfile
from collections.abc import Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class Registry:
    def __init__(self, package: str) -> None:
        self.package = package
        self._tarballs: dict[str, bytes] = {}
        registry = self

        class Endpoint(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                registry._answer(self)

            def log_message(self, format: str, *args: object) -> None:
                """Keeps requests out of the test report."""

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Endpoint)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        Thread(target=self._server.serve_forever, daemon=True).start()

    def publish(self, version: str, code: str) -> None:
        """The version becomes the latest. `code` is its one module."""
        manifest = {"name": self.package, "version": version, "type": "module", "main": "index.js"}
        self._tarballs[version] = _tarball({"package.json": json.dumps(manifest), "index.js": code})

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _index(self) -> object:
        versions = {
            version: {
                "name": self.package,
                "version": version,
                "dist": {"tarball": f"{self.url}/{version}.tgz"},
            }
            for version in self._tarballs
        }
        latest = list(versions)[-1]
        return {"name": self.package, "dist-tags": {"latest": latest}, "versions": versions}

    def _answer(self, http: BaseHTTPRequestHandler) -> None:
        name = http.path.removeprefix("/").replace("%2f", "/")
        if name == self.package:
            body = json.dumps(self._index()).encode()
        elif tarball := self._tarballs.get(name.removesuffix(".tgz")):
            body = tarball
        else:
            http.send_error(HTTPStatus.NOT_FOUND)
            return
        http.send_response(HTTPStatus.OK)
        http.send_header("Content-Length", str(len(body)))
        http.end_headers()
        http.wfile.write(body)


def _tarball(files: Mapping[str, str]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()
