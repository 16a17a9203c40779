"""The play page's web server. It listens on loopback, and answers only its own page."""

import socket
import threading
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from hexenvs.records import first_problem
from hexzero.errors import HexzeroError
from hexzero.play.table import Query, Table

MAX_REQUEST_BYTES = 1 << 18
_LOOPBACK = "127.0.0.1"
_FILES = {
    "/": ("index.html", "text/html"),
    "/style.css": ("style.css", "text/css"),
    **{f"/{name}.js": (f"{name}.js", "text/javascript") for name in ("app", "board", "analysis")},
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

Endpoint = Callable[[Request], Awaitable[Response]]


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


async def _body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MAX_REQUEST_BYTES:
            raise HTTPException(413, f"a request is at most {MAX_REQUEST_BYTES >> 10} KiB")
    return body


def _file(name: str, media_type: str) -> Endpoint:
    content = (files("hexzero.play") / "static" / name).read_bytes()

    async def endpoint(request: Request) -> Response:
        return Response(content, media_type=media_type)

    return endpoint


def make_app(table: Table, port: int) -> Starlette:
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (_LOOPBACK, "localhost")}
    one_at_a_time = threading.Lock()  # agents keep their search trees between calls

    async def guard(request: Request, proceed: RequestResponseEndpoint) -> Response:
        # A foreign Host is DNS rebinding, and a foreign Origin is another site's script.
        host = request.headers.get("host")
        if host not in hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refusal(403, "this server answers only its own page")
        response = await proceed(request)
        response.headers.update(_HEADERS)
        return response

    def api(answer: Callable[[Query], dict[str, Any]]) -> Endpoint:
        def locked(query: Query) -> dict[str, Any]:
            with one_at_a_time:
                return answer(query)

        async def endpoint(request: Request) -> Response:
            try:
                query = Query.model_validate_json(await _body(request))
                return JSONResponse(await run_in_threadpool(locked, query))
            except HTTPException as error:
                return _refusal(error.status_code, error.detail)
            except ValidationError as error:
                return _refusal(400, first_problem(error))
            except ValueError as error:
                return _refusal(400, str(error))

        return endpoint

    answers = table.view, table.reply, table.draw, table.load, table.analyse
    routes = [
        *(Route(path, _file(*file)) for path, file in _FILES.items()),
        Route("/api/setup", lambda request: JSONResponse(table.setup())),
        *(Route(f"/api/{answer.__name__}", api(answer), methods=["POST"]) for answer in answers),
    ]
    return Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)])


def serve(table: Table, port: int, on_ready: Callable[[str], None]) -> None:
    """Port 0 takes any free one."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise HexzeroError(f"cannot listen on port {port}: {error.strerror}") from None
    with listener:
        port = listener.getsockname()[1]
        config = uvicorn.Config(make_app(table, port), log_level="warning", lifespan="off")
        on_ready(f"http://{_LOOPBACK}:{port}/")
        uvicorn.Server(config).run([listener])
