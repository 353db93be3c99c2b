"""The web application. No path comes from a request: every file is listed beforehand."""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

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
from .entries import Post, Refusal
from .service import Caller, SessionService

logger = logging.getLogger("sortal")

Endpoint = Callable[[Request], Awaitable[Response]]

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
# Stated here, since Windows's registry may call a script plain text.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}
_SECONDS_BETWEEN_SWEEPS = 2
_MOST_BODY_BYTES = 1_000_000
_MOST_BUCKETS = 100_000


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


async def _body(request: Request) -> bytes:
    content = bytearray()
    async for piece in request.stream():
        content += piece
        if len(content) > _MOST_BODY_BYTES:
            raise Refusal(413, "failed", f"a body may have {_MOST_BODY_BYTES:,} bytes")
    return bytes(content)


def _fixed(content: bytes, media_type: str) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        return Response(content, media_type=media_type)

    return endpoint


def _picture(sources: list[Source], number: int) -> Response:
    if number >= len(sources):
        raise Refusal(404, "failed", "there is no such picture")
    content = picture_file(sources[number])
    return Response(content, media_type="image/png" if content[1:4] == b"PNG" else "image/jpeg")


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
                response = JSONResponse(
                    {"refusal": refusal.text, "cause": str(refusal)}, refusal.status
                )
            except (_TooMany, ClientDisconnect):
                response = JSONResponse({"cause": "too many requests"}, 429, {"Retry-After": "10"})
            except (SortalError, OSError) as error:  # the browser keeps its answers, and retries
                logger.warning(f"A participant is waiting, because: {error}")
                response = JSONResponse({"cause": "the study's files cannot be used now"}, 503)
            response.headers.update(_HEADERS)
            return response

        return answer

    async def session(self, request: Request) -> Response:
        caller = _caller(request)
        if request.method != "POST":
            return JSONResponse(await run_sync(self._service.progress, caller))
        _spend(self._enrolments, _address(request))
        await run_sync(self._service.enrol, caller, limiter=self._slow_lane)
        return JSONResponse({})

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
        try:
            post = Post.model_validate_json(await _body(request))
        except ValidationError as error:
            raise Refusal(400, "failed", error.errors()[0]["msg"][:200]) from None
        receipt = await run_sync(self._service.receive, _caller(request), post)
        return JSONResponse(receipt)

    async def sweep_for_ever(self) -> None:
        while True:
            await anyio.sleep(_SECONDS_BETWEEN_SWEEPS)
            await run_sync(self._service.free_abandoned_places)


def application(service: SessionService) -> Starlette:
    api, landing = _Api(service), service.landing
    files = {f"/player/{path.name}": path for path in PLAYER_FILES}
    files["/"] = PLAYER / "index.html"
    readable = {
        name: _fixed(path.read_bytes(), _TYPES[path.suffix]) for name, path in files.items()
    } | {
        "/font": _fixed(landing.font, "font/ttf"),
        "/api/door": _fixed(bytes(JSONResponse(landing.content).body), "application/json"),
        "/api/door/{number:int}": api.landing_picture,
        "/api/plan": api.plan,
        "/api/pictures/{number:int}": api.picture,
    }
    routes = [Route(path, api.guarded(endpoint)) for path, endpoint in readable.items()]
    routes.append(Route("/api/session", api.guarded(api.session), methods=["GET", "POST"]))
    routes.append(Route("/api/entries", api.guarded(api.entries), methods=["POST"]))

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(api.sweep_for_ever)
            yield
            tasks.cancel_scope.cancel()

    app = Starlette(routes=routes, lifespan=lifespan)
    app.router.redirect_slashes = False
    return app
