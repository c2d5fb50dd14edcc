"""A small OIDC provider on loopback. It signs in whoever `claims` describes, with no page of its own."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT_ID, CLIENT_SECRET = "stopfirst", "the-client-secret"


class _Handler(BaseHTTPRequestHandler):
    def _reply(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        if provider.is_down:
            self._reply({}, 503)
        elif url.path == "/authorize":
            asked, code = dict(parse_qsl(url.query)), secrets.token_hex()
            provider.challenges[code] = asked["code_challenge"]
            answer = urlencode({"code": code, "state": asked["state"]})
            self._reply({}, 302, Location=f"{asked['redirect_uri']}?{answer}")
        elif url.path == "/userinfo":
            self._reply({name: value for name, value in provider.claims.items() if name != "groups"})
        elif url.path == "/keys":
            key = jwt.algorithms.RSAAlgorithm.to_jwk(provider.key.public_key(), as_dict=True)
            self._reply({"keys": [key | {"kid": "only"}]})
        else:
            paths = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
            paths["userinfo_endpoint"] = "userinfo"
            self._reply({"issuer": provider.url} | {name: f"{provider.url}/{p}" for name, p in paths.items()})

    def do_POST(self):
        provider, form = (
            self.server,
            dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())),
        )
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        if (
            form["client_secret"] != CLIENT_SECRET
            or provider.challenges.pop(form["code"], "") != proof.decode()
        ):
            return self._reply({"error": "invalid_grant"}, 400)
        claims = {
            "iss": provider.url,
            "aud": CLIENT_ID,
            "exp": int(time.time()) + 300,
            "iat": int(time.time()),
        }
        token = jwt.encode(claims | provider.claims | provider.flaw, provider.key, "RS256", {"kid": "only"})
        return self._reply({"access_token": "the-access-token", "token_type": "Bearer", "id_token": token})

    def log_message(self, *arguments):
        pass


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = rsa.generate_private_key(65537, 2048)
        self.claims, self.flaw, self.challenges, self.is_down = {}, {}, {}, False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
