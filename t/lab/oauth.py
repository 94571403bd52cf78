"""An OAuth2 authorisation server, and a lab whose mail servers believe it."""

import base64
import hashlib
import json
import secrets
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Callable
from urllib.parse import parse_qsl, urlencode, urlsplit

from .authority import Identity
from .process import HOST
from .site import PASSWORD_MARK, Lab

Form = dict[str, str]
Reply = tuple[int, Any]

CLIENT_ID = "lab-client"
CLIENT_SECRET = PASSWORD_MARK + "client &=+"


def _secret() -> str:
    return PASSWORD_MARK + secrets.token_urlsafe(12) + "/+="


@dataclass
class SignIn:
    """One user's consent. With `rotates`, a refresh token is good once."""

    address: str
    rotates: bool = True
    lifetime: int = 3600
    refresh_token: str = field(default_factory=_secret)
    # Each access token, with the time at which it ends.
    access_tokens: dict[str, float] = field(default_factory=dict)
    requests: int = 0
    # How often a mail server was shown a token that had ended.
    stale_logins: int = 0
    # Runs before each refresh. What it returns is sent in place of a grant.
    intercept: Callable[[], Reply | None] = lambda: None

    def __post_init__(self) -> None:
        self.issued = {self.refresh_token}

    def is_valid(self, access_token: str) -> bool:
        return self.access_tokens.get(access_token, 0) > time.time()

    def grant(self, with_refresh_token: bool) -> Reply:
        token = PASSWORD_MARK + secrets.token_hex(12)
        self.access_tokens[token] = time.time() + self.lifetime
        reply = {"access_token": token, "token_type": "Bearer",
                 "expires_in": self.lifetime}
        if with_refresh_token:
            reply["refresh_token"] = self.refresh_token = _secret()
            self.issued.add(self.refresh_token)
        return 200, reply


class _Handler(BaseHTTPRequestHandler):
    server: "_Server"

    def do_GET(self) -> None:
        owner = self.server.provider.owner_of(self.path.split("token=")[1])
        self._send(*((200, {"email": owner}) if owner
                     else (401, {"error": "invalid_token"})))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self._send(*self.server.provider.answer(dict(parse_qsl(body.decode()))))

    def _send(self, status: int, reply: Any) -> None:
        body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    def __init__(self, provider: "Provider", identity: Identity | None) -> None:
        super().__init__((HOST, 0), _Handler)
        self.provider = provider
        if identity:
            self.socket = identity.server_context().wrap_socket(
                self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.05,),
                         daemon=True).start()


class Provider:
    def __init__(self) -> None:
        self._sign_ins: list[SignIn] = []
        self._codes: dict[str, tuple[SignIn, Form]] = {}
        self._servers: list[_Server] = []
        self._lock = threading.Lock()

    def listen(self, identity: Identity | None) -> str:
        """Return the URL of a new token endpoint; plain with no identity."""
        self._servers.append(_Server(self, identity))
        scheme = "https" if identity else "http"
        return f"{scheme}://{HOST}:{self._servers[-1].server_port}/token"

    def stop(self) -> None:
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def sign_in(self, address: str, **options: Any) -> SignIn:
        self._sign_ins.append(SignIn(address, **options))
        return self._sign_ins[-1]

    def consent(self, page_url: str, sign_in: SignIn) -> str:
        """Stand in for the browser: return the address that it ends on."""
        query = dict(parse_qsl(urlsplit(page_url).query))
        code = _secret()
        self._codes[code] = sign_in, query
        return query["redirect_uri"] + "/?" + urlencode(
            {"code": code, "state": query["state"]})

    def owner_of(self, access_token: str) -> str | None:
        for sign_in in self._sign_ins:
            if sign_in.is_valid(access_token):
                return sign_in.address
            sign_in.stale_logins += access_token in sign_in.access_tokens
        return None

    def answer(self, form: Form) -> Reply:
        if (form.get("client_id") != CLIENT_ID
                or form.get("client_secret") not in (CLIENT_SECRET, None)):
            return 401, {"error": "invalid_client"}
        handle = {"refresh_token": self._refresh,
                  "authorization_code": self._redeem}[form["grant_type"]]
        return handle(form) or (400, {"error": "invalid_grant",
                                      "error_description": str(form)})

    def _refresh(self, form: Form) -> Reply | None:
        token = form["refresh_token"]
        sign_in = next((each for each in self._sign_ins
                        if token in each.issued), None)
        if sign_in is None:
            return None
        with self._lock:
            sign_in.requests += 1
        if reply := sign_in.intercept():
            return reply
        with self._lock:
            if token != sign_in.refresh_token:
                return None
            return sign_in.grant(sign_in.rotates)

    def _redeem(self, form: Form) -> Reply | None:
        if form["code"] not in self._codes:
            return None
        sign_in, query = self._codes.pop(form["code"])
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        if (query["code_challenge"], query["code_challenge_method"],
                query["redirect_uri"]) != (challenge, "S256",
                                           form["redirect_uri"]):
            return None
        return sign_in.grant(True)


class OAuthLab(Lab):
    """Dovecot checks tokens itself, by asking `provider` whose they are."""

    def __init__(self) -> None:
        self.provider = Provider()
        self.plain_url = self.provider.listen(None)
        super().__init__(f"{self.plain_url}?token=")
        self.callback(self.provider.stop)
        self.token_url = self.provider.listen(self.identity)
        self.submission.token_owner = self.provider.owner_of

    def settings(self, sign_in: SignIn, **changes: str) -> dict[str, Any]:
        """Return what an account needs in place of its password."""
        return {"password": "", "oauth2": {
            "token_url": self.token_url, "client_id": CLIENT_ID,
            "client_secret": CLIENT_SECRET,
            "refresh_token": sign_in.refresh_token, **changes}}
