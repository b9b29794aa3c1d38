"""Who may use the page."""

import hmac
import ipaddress
import os
import secrets
from pathlib import Path
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from platformdirs import user_state_path

from ...music import RipienoError

_COOKIE_SECONDS = 400 * 86400  # the longest that browsers allow
_ASK = """<!doctype html><meta name="viewport" content="width=device-width"><title>Ripieno</title>
<form><label>Token <input name="token" type="password" autofocus></label> <button>Open</button></form>"""
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def find_token(folder: Path | None) -> tuple[str, str]:
    """The token, and where a person can read it.

    It is kept, so that a wall display survives a restart.
    """
    if token := os.environ.get("RIPIENO_TOKEN"):
        return token, "RIPIENO_TOKEN"
    path = (folder or user_state_path("ripieno")) / "token"
    try:
        if not path.exists() or not path.read_text().strip():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            path.write_text(secrets.token_urlsafe(18))
        return path.read_text().strip(), str(path)
    except (OSError, ValueError) as error:
        raise RipienoError(f"cannot keep the page's token in {path} ({error}): set RIPIENO_TOKEN") from error


def guard(token: str | None) -> Middleware:
    """With no token the Host must be a loopback name, so that no other site can pose as ours."""
    cookie = hmac.new((token or "").encode(), b"cookie", "sha256").hexdigest()
    cookie_name = f"ripieno-{hmac.new(cookie.encode(), b'name', 'sha256').hexdigest()[:8]}"

    def same(given: str, wanted: str) -> bool:
        return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        origin = request.headers.get("Origin")
        try:
            foreign = origin is not None and urlsplit(origin).netloc.lower() != host.lower()
            foreign |= token is None and not is_loopback(urlsplit(f"//{host}").hostname or "")
        except ValueError:
            foreign = True
        if foreign:
            raise web.HTTPForbidden(text="This request has a foreign Host or Origin.")
        if token and not same(request.cookies.get(cookie_name, ""), cookie):
            if not same(
                request.query.get("token") or request.headers.get("Authorization", "").removeprefix("Bearer "), token
            ):
                raise web.HTTPUnauthorized(text=_ASK, content_type="text/html")
            if request.path == "/" and "text/html" in request.headers.get("Accept", ""):
                onward = web.HTTPSeeOther(request.rel_url.without_query_params("token"))
                onward.set_cookie(
                    cookie_name,
                    cookie,
                    httponly=True,
                    samesite="Strict",
                    max_age=_COOKIE_SECONDS,
                )
                raise onward
        response = await handler(request)
        if not response.prepared:
            response.headers.update(_HEADERS)
        return response

    return check
