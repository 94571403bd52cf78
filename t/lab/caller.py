"""An agent: one kept HTTPS connection to the gateway."""

import http.client
import json
import re
import select
import ssl
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from .process import HOST, PATIENCE


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self) -> Any:
        # Strict, so that invalid UTF-8 in any reply fails a test.
        return json.loads(self.body.decode())


class CallError(Exception):
    """An error reply. `error` is the whole of the envelope's object."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(f"HTTP {reply.status}: {reply.body!r}")
        self.reply = reply
        self.status = reply.status
        self.error = reply.json["error"]
        self.code = self.error["code"]
        self.message = self.error["message"]
        self.domain_code = self.error.get("domain_code")
        self.details = self.error.get("details", {})
        self.transient = self.error["retry"]["transient"]
        self.replay = self.error["retry"]["replay"]


class Caller:
    """For one thread at a time. `account` defaults to "bot" in every call."""

    def __init__(self, port: int, context: ssl.SSLContext,
                 token: str | None = None) -> None:
        self.token = token
        self.connection = http.client.HTTPSConnection(
            HOST, port, context=context, timeout=PATIENCE)

    def close(self) -> None:
        self.connection.close()

    def request(self, method: str, path: str, body: Any = None,
                headers: dict[str, str] | None = None) -> Reply:
        """A dict or list is sent as JSON. Nothing is ever sent twice."""
        if isinstance(body, (dict, list)):
            body = json.dumps(body).encode()
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        self._drop_if_closed()
        try:
            self.connection.request(method, path, body,
                                    {**bearer, **(headers or {})})
            response = self.connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        except (OSError, http.client.HTTPException):
            self.close()
            raise

    def _drop_if_closed(self) -> None:
        if self.connection.sock is not None:
            watch = select.poll()
            watch.register(self.connection.sock, select.POLLRDHUP)
            if watch.poll(0):
                self.close()

    def _json(self, method: str, path: str, body: Any = None) -> Any:
        reply = self.request(method, path, body)
        if reply.status != 200:
            raise CallError(reply)
        return reply.json

    def get(self, path: str) -> Any:
        """Return the JSON at a whole path, such as "/api/v1/info"."""
        return self._json("GET", path)

    def invoke(self, operation: str, /, **arguments: Any) -> Any:
        """Return an operation's whole reply, or raise CallError."""
        return self._json("POST", f"/api/v1/operations/{operation}",
                          {"args": {"account": "bot", **arguments}})

    def call(self, operation: str, /, **arguments: Any) -> Any:
        """Return an operation's result, or raise CallError."""
        return self.invoke(operation, **arguments)["result"]

    def fails(self, operation: str, /, **arguments: Any) -> CallError:
        """Return the error of a call that must fail."""
        try:
            result = self.call(operation, **arguments)
        except CallError as error:
            # A plugin speaks to agents in whole sentences.
            assert (error.domain_code is None
                    or re.fullmatch(r"[A-Z].*[.?]", error.message, re.S)), error
            return error
        raise AssertionError(f"{operation} succeeded: {result}")

    def check(self, operation: str, /, **arguments: Any) -> Any:
        """Return the verdict of a dry run."""
        return self.invoke(f"{operation}/check", **arguments)

    def gate(self, operation: str, /, **arguments: Any) -> str | None:
        """Return the gate that refuses a dry run, "invalid", or None."""
        verdict = self.check(operation, **arguments)
        return (None if verdict["allowed"]
                else verdict.get("failed_gate", "invalid"))

    def download(self, url: str) -> Reply:
        parts = urlsplit(url)
        return self.request("GET", f"{parts.path}?{parts.query}")
