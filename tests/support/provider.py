"""An OpenID Connect provider on loopback. It is strict with its client, and misbehaves when a test says."""

import base64
import hashlib
import secrets
import threading
import time
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
import requests
from flask import Flask, redirect, request
from joserfc import jwt
from joserfc.jwk import RSAKey
from werkzeug.serving import make_server

CLIENT_ID, CLIENT_SECRET = "importer", "a-secret"
SIGN_IN_PAGE = '<form method="post"><input name="sub"><button>Authorize</button></form>'


def encoded(content):
    return base64.urlsafe_b64encode(content).decode().rstrip("=")


class Provider:
    """Set `id_token`, `userinfo` or `configuration` to a function that changes that answer's dict in place.

    `sign` turns an ID token's claims into the token.
    """

    def __init__(self):
        self.app, self.issuer = Flask("provider"), None
        self.app.get("/.well-known/openid-configuration")(self._describe)
        self.app.get("/keys")(self._list_keys)
        self.app.route("/authorize", methods=["GET", "POST"])(self._authorize)
        self.app.post("/token")(self._exchange)
        self.app.get("/userinfo")(self._tell_claims)
        self.rotate_key()
        self.reset()

    def reset(self):
        self.id_token = self.userinfo = self.configuration = lambda answer: None
        self.sign = lambda claims: jwt.encode({"alg": "RS256", "kid": self.key.kid}, claims, self.key)
        self._people, self._codes, self._access_tokens = {}, {}, {}

    def rotate_key(self):
        self.key = RSAKey.generate_key(2048, {"kid": secrets.token_hex(4)})

    def settings(self, **more):
        usual = {"ISSUER": self.issuer, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET}
        return {f"IMPORTER_OIDC_{name}": value for name, value in (usual | more).items()}

    def knows(self, subject, email=None, **claims):
        self._people[subject] = ({"email": email, "email_verified": True} if email else {}) | claims

    def _describe(self):
        answer = {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.issuer}/authorize",
            "token_endpoint": f"{self.issuer}/token",
            "userinfo_endpoint": f"{self.issuer}/userinfo",
            "jwks_uri": f"{self.issuer}/keys",
            "id_token_signing_alg_values_supported": ["RS256"],
            "token_endpoint_auth_methods_supported": ["client_secret_basic"],
        }
        self.configuration(answer)
        return answer

    def _list_keys(self):
        return {"keys": [self.key.as_dict(private=False)]}

    def _authorize(self):
        if request.method == "GET":
            return SIGN_IN_PAGE
        answer = {"error": "access_denied"}
        if subject := request.form.get("sub"):
            answer = {"code": secrets.token_hex()}
            self._codes[answer["code"]] = subject, request.args
        return redirect(
            f"{request.args['redirect_uri']}?{urlencode(answer | {'state': request.args['state']})}"
        )

    def _exchange(self):
        form, basic = request.form, request.authorization
        client = {"client_secret_post": (form.get("client_id"), form.get("client_secret"))}
        client["client_secret_basic"] = basic and (basic.username, basic.password)
        if client[self._describe()["token_endpoint_auth_methods_supported"][0]] != (CLIENT_ID, CLIENT_SECRET):
            return {"error": "invalid_client"}, 401
        subject, asked = self._codes.pop(form["code"], (None, {}))
        challenge = encoded(hashlib.sha256(form["code_verifier"].encode()).digest())
        if (asked.get("code_challenge"), asked.get("redirect_uri")) != (challenge, form["redirect_uri"]):
            return {"error": "invalid_grant"}, 400
        self._access_tokens[access_token := secrets.token_hex()] = subject
        claims = {"iss": self.issuer, "sub": subject, "aud": CLIENT_ID, "nonce": asked["nonce"]}
        claims |= {"iat": int(time.time()), "exp": int(time.time()) + 600, **self._people.get(subject, {})}
        self.id_token(claims)
        answer = {"access_token": access_token, "token_type": "Bearer", "id_token": self.sign(claims)}
        return {name: value for name, value in answer.items() if value}

    def _tell_claims(self):
        subject = self._access_tokens[request.authorization.token]
        self.userinfo(answer := {"sub": subject, **self._people.get(subject, {})})
        return answer


def callback_for(authorization_url, subject=None):
    """Sign in at the provider, or with no subject decline. Return the address that it leads back to."""
    response = requests.post(authorization_url, {"sub": subject}, allow_redirects=False, timeout=60)
    return response.headers["Location"]


@contextmanager
def running_provider():
    provider = Provider()
    server = make_server("127.0.0.1", 0, provider.app, threaded=True)
    provider.issuer = f"http://localhost:{server.server_port}"  # to a browser, another site than 127.0.0.1
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("no_proxy", "localhost,127.0.0.1")
            yield provider
    finally:
        server.shutdown()
        thread.join()
        server.server_close()
