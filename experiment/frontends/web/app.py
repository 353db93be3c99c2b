"""The web application. No path comes from a request: every file is listed beforehand."""

import hashlib
import logging
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

import anyio
from anyio.to_thread import run_sync
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ....study.errors import SortalError
from .access import PLAYER, PLAYER_FILES
from .drawings import Source, picture_file
from .entries import Enrolment, Post, Refusal, Sent
from .service import Caller, SessionService

logger = logging.getLogger("sortal")

Endpoint = Callable[[Request], Awaitable[Response]]
SentT = TypeVar("SentT", bound=Sent)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src data: blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
# Stated here, since Windows's registry may call a script plain text.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}
_TYPES_BY_START = {b"\x89PNG": "image/png", b"RIFF": "audio/wav"}
_SECONDS_BETWEEN_SWEEPS = 2
_MOST_BODY_BYTES = 1_000_000
_MOST_BUCKETS = 100_000
_COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers allow


class RateLimit:
    """A token bucket for each key. Each limit is well above what a class at one address needs."""

    def __init__(self, burst: int, per_second: float) -> None:
        self._burst, self._per_second = burst, per_second
        self._buckets: dict[str, tuple[float, float]] = {}

    def allows(self, key: str) -> bool:
        now = time.monotonic()
        left, then = self._buckets.pop(key, (self._burst, now))
        left = min(self._burst, left + (now - then) * self._per_second)
        self._buckets[key] = (left - 1 if left >= 1 else left), now
        if len(self._buckets) > _MOST_BUCKETS:
            del self._buckets[next(iter(self._buckets))]  # the longest silent
        return left >= 1


class _TooMany(Exception):
    pass


def _caller(request: Request) -> Caller:
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    return Caller(request.query_params, token[:100])


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


def _spend(limit: RateLimit, key: str) -> None:
    if not limit.allows(key):
        raise _TooMany


async def _body(request: Request, kind: type[SentT]) -> SentT:
    content = bytearray()
    async for piece in request.stream():
        content += piece
        if len(content) > _MOST_BODY_BYTES:
            raise Refusal(413, "failed", f"a body may have {_MOST_BODY_BYTES:,} bytes")
    try:
        return kind.model_validate_json(content)
    except ValidationError as error:
        raise Refusal(400, "failed", error.errors()[0]["msg"][:200]) from None


def _fixed(content: bytes, media_type: str) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        return Response(content, media_type=media_type)

    return endpoint


def _picture(sources: list[Source], number: str) -> Response:
    if not re.fullmatch("[0-9]{1,9}", number) or int(number) >= len(sources):
        raise Refusal(404, "failed", "there is no such picture")
    content = picture_file(sources[int(number)])
    return Response(content, media_type=_TYPES_BY_START.get(content[:4], "image/jpeg"))


class _Api:
    def __init__(self, service: SessionService) -> None:
        self._service = service
        self._by_address = RateLimit(burst=20_000, per_second=1000)
        self._by_token = RateLimit(burst=3000, per_second=50)  # pictures come all at once
        self._enrolments = RateLimit(burst=500, per_second=500 / 3600)
        self._plans = RateLimit(burst=30, per_second=1 / 10)
        # Slow work goes one at a time, so that a rush of newcomers cannot hold up answers.
        self._slow_lane = anyio.CapacityLimiter(1)

    def guarded(self, endpoint: Endpoint) -> Endpoint:
        async def answer(request: Request) -> Response:
            try:
                _spend(self._by_address, _address(request))
                if token := _caller(request).token:
                    _spend(self._by_token, token)
                response = await endpoint(request)
            except Refusal as refusal:
                told = {"refusal": refusal.text, "cause": str(refusal), "receipt": refusal.receipt}
                response = JSONResponse(told, refusal.status)
                if refusal.text == "withdrawn":
                    self._set_cookie(request, response, "")
            except (_TooMany, ClientDisconnect):
                response = JSONResponse({"cause": "too many requests"}, 429, {"Retry-After": "10"})
            except (SortalError, OSError) as error:  # the browser keeps its answers, and retries
                logger.warning(f"A participant is waiting, because: {error}")
                response = JSONResponse({"cause": "the study's files cannot be used now"}, 503)
            response.headers.update(_HEADERS)
            return response

        return answer

    def _cookie_name(self, request: Request) -> str:
        landing = self._service.landing.content
        owner = f"{landing['names'][0]} {request.query_params.get(landing['id_parameter'])}"
        return f"sortal_{hashlib.sha256(owner.encode()).hexdigest()[:16]}"

    def _set_cookie(self, request: Request, response: Response, token: str) -> None:
        """Safari deletes a page's own storage after a week, but keeps a server's cookie."""
        response.set_cookie(
            self._cookie_name(request),
            token,
            max_age=_COOKIE_SECONDS if token else 0,
            path=None,  # which leaves it to the browser, since a proxy may add a prefix
            secure=request.url.scheme == "https",
            httponly=True,
        )

    async def session(self, request: Request) -> Response:
        caller, progress = _caller(request), {}
        if request.method == "POST":
            _spend(self._enrolments, _address(request))
            consent = (await _body(request, Enrolment)).consent
            await run_sync(self._service.enrol, caller, consent, limiter=self._slow_lane)
        else:
            cookie = request.cookies.get(self._cookie_name(request), "")[:100]
            progress = await run_sync(self._service.progress, caller, cookie)
        response = JSONResponse(progress)
        if not progress.get("is_new"):
            self._set_cookie(request, response, progress.get("token", caller.token))
        return response

    async def plan(self, request: Request) -> Response:
        caller = _caller(request)
        _spend(self._plans, caller.token)
        return await run_sync(
            lambda: JSONResponse(self._service.plan(caller)), limiter=self._slow_lane
        )

    async def picture(self, request: Request) -> Response:
        caller, number = _caller(request), request.path_params["number"]
        return await run_sync(lambda: _picture(self._service.pictures(caller), number))

    async def landing_picture(self, request: Request) -> Response:
        pictures = self._service.landing.pictures
        return await run_sync(_picture, pictures, request.path_params["number"])

    async def entries(self, request: Request) -> Response:
        post = await _body(request, Post)
        return JSONResponse(await run_sync(self._service.receive, _caller(request), post))

    async def set_aside(self, request: Request) -> Response:
        await run_sync(self._service.set_aside, _caller(request), await _body(request, Post))
        return JSONResponse({})

    async def sweep_for_ever(self) -> None:
        while True:
            await anyio.sleep(_SECONDS_BETWEEN_SWEEPS)
            await run_sync(self._service.sweep)


def application(service: SessionService) -> Starlette:
    api, landing = _Api(service), service.landing
    files = {f"/player/{path.name}": path for path in PLAYER_FILES}
    files["/"] = PLAYER / "index.html"
    readable = {
        name: _fixed(path.read_bytes(), _TYPES[path.suffix]) for name, path in files.items()
    } | {
        "/font": _fixed(landing.font, "font/ttf"),
        "/api/door": _fixed(bytes(JSONResponse(landing.content).body), "application/json"),
        "/api/door/{number}": api.landing_picture,
        "/api/plan": api.plan,
        "/api/pictures/{number}": api.picture,
    }
    routes = [Route(path, api.guarded(endpoint)) for path, endpoint in readable.items()]
    routes.append(Route("/api/session", api.guarded(api.session), methods=["GET", "POST"]))
    routes.append(Route("/api/entries", api.guarded(api.entries), methods=["POST"]))
    routes.append(Route("/api/set-aside", api.guarded(api.set_aside), methods=["POST"]))

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(api.sweep_for_ever)
            yield
            tasks.cancel_scope.cancel()

    app = Starlette(routes=routes, lifespan=lifespan)
    app.router.redirect_slashes = False
    return app
