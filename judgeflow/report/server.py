"""Serve a review on loopback, to the holder of its token alone."""

import asyncio
import secrets
import socket
import threading
from pathlib import Path
from typing import Self

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, Field, ValidationError

from judgeflow.config import Config
from judgeflow.errors import UserError, explain
from judgeflow.progress import Progress
from judgeflow.reconstruct.schemes import load_schemes
from judgeflow.records import Label, Result
from judgeflow.report.page import public_row, run_page
from judgeflow.report.review import Review
from judgeflow.store.runs import latest_folder, read_info

LONGEST_SENTENCE = 2000  # characters
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Edit(BaseModel):
    id: str
    label: Label
    proposition: str | None = Field(default=None, max_length=LONGEST_SENTENCE)


class ReviewServer:
    """It serves from another thread until `close`, so that a notebook stays free."""

    def __init__(self, run: Path | None, config: Config, port: int, progress: Progress) -> None:
        folder = run or latest_folder(config.cache)
        self._info, self._schemes = read_info(folder), load_schemes(config.schemes)
        config.cache.mkdir(parents=True, exist_ok=True)
        self._review = Review(folder, config.cache / "locks")
        self._token = secrets.token_urlsafe(24)
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise UserError(f"Cannot serve on port {port}: {error.strerror}") from None
        port = listener.getsockname()[1]
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self.url = f"http://127.0.0.1:{port}/?token={self._token}"
        progress.note(f"Reviewing {folder}")

        app = web.Application(middlewares=[self._guard])
        app.router.add_get("/", self._page)
        app.router.add_post("/correct", self._correct)
        app.router.add_post("/undo", self._undo)
        self._runner, self._loop = web.AppRunner(app, access_log=None), asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(listener), self._loop).result()

    def wait(self) -> None:
        self._thread.join()

    def close(self) -> None:
        if not self._loop.is_closed():
            asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<review at {self.url}>"

    async def _start(self, listener: socket.socket) -> None:
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Any web page can send a request here, even under a name that it points at us."""
        host, token = request.headers.get("Host"), request.query.get("token", "")
        is_ours = host in self._hosts and request.headers.get("Origin") in (None, f"http://{host}")
        response: web.StreamResponse
        try:
            if is_ours and secrets.compare_digest(ascii(token), ascii(self._token)):
                response = await handler(request)
            else:
                response = web.Response(status=403, text="Open the address that judgeflow printed.")
        except ValidationError as error:
            response = web.Response(status=400, text=explain(error))
        except UserError as error:
            response = web.Response(status=409, text=str(error))
        except OSError as error:
            response = web.Response(
                status=409, text=f"Cannot write the corrections: {error.strerror}"
            )
        response.headers.update(HEADERS)
        return response

    async def _page(self, _: web.Request) -> web.Response:
        rows = (row.model_dump_json() for row in self._review.rows())
        page = run_page(rows, self._info.rows, self._schemes, self._info, is_review=True)
        return web.Response(text="".join(page), content_type="text/html")

    async def _correct(self, request: web.Request) -> web.Response:
        edit = Edit.model_validate_json(await request.read())
        return _changed(self._review.correct(edit.id, edit.label, edit.proposition))

    async def _undo(self, _: web.Request) -> web.Response:
        return _changed(self._review.undo())


def _changed(rows: list[Result]) -> web.Response:
    lines = (public_row(row.model_dump_json()) for row in rows)
    return web.json_response(text=f"[{','.join(lines)}]")
