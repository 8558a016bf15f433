"""Create a server, watch it being set up, and destroy it at any moment.

    pip install ".[web]" fastapi
    uvicorn app:app --app-dir examples/fastapi_servers

Then open http://127.0.0.1:8000/. It works the same with `--workers 4`.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import parse_qs

import database
from aiosqlite import Connection
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi import Path as InPath
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse, Response, StreamingResponse
from fastapi.templating import Jinja2Templates
from provisioning import TASKS, destroy_key, destroy_server, provision, provision_key

from asyncjobs import InvalidState, NotFound, Runtime
from asyncjobs.web import dashboard, progress_events

runtime = Runtime(database.PATH)
templates = Jinja2Templates(Path(__file__).parent / "templates")
Database = Annotated[Connection, Depends(database.connect)]
ServerId = Annotated[int, InPath(ge=1, lt=2**63)]


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    # With nothing else to set up, this would be FastAPI(lifespan=runtime.lifespan).
    await database.create_tables()
    async with runtime:
        yield


def is_local(request: Request) -> bool:
    """Enough for a demonstration. A real application asks who is logged in."""
    return request.client is not None and request.client.host in ("127.0.0.1", "::1")


app = FastAPI(lifespan=lifespan)
app.mount("/jobs", dashboard(runtime, authorize=is_local))


def page(request: Request, template: str, status_code: int = 200, **values: object) -> Response:
    # Not stored, so that going back never shows a server that is gone.
    headers = {"Cache-Control": "no-store"}
    return templates.TemplateResponse(request, template, values, status_code, headers)


@app.exception_handler(404)
@app.exception_handler(RequestValidationError)
async def not_found(request: Request, error: Exception) -> Response:
    return page(request, "gone.html", 404)


async def status_of(key: str) -> str | None:
    try:
        return (await (await runtime.get(key=key)).snapshot()).status
    except NotFound:
        return None


@app.get("/")
async def list_servers(request: Request, db: Database, is_blank: bool = False) -> Response:
    servers = await db.execute_fetchall("SELECT * FROM servers")
    return page(request, "servers.html", servers=servers, is_blank=is_blank)


@app.post("/servers")
async def create_server(request: Request, db: Database) -> Response:
    form = parse_qs((await request.body()).decode(errors="replace"))
    if not (name := form.get("name", [""])[0].strip()):
        return RedirectResponse("/?is_blank=1", 303)
    await db.execute("BEGIN IMMEDIATE")
    # A name stands for one server, so a double click makes no second one.
    for (id,) in await db.execute_fetchall("SELECT id FROM servers WHERE name = ?", [name]):
        await db.rollback()
        return RedirectResponse(f"/servers/{id}", 303)
    [(id,)] = await db.execute_fetchall(
        "INSERT INTO servers (name) VALUES (?) RETURNING id", [name]
    )
    await db.executemany(
        "INSERT INTO tasks (server_id, title) VALUES (?, ?)", [(id, t) for t in TASKS]
    )
    tasks = await db.execute_fetchall("SELECT id FROM tasks WHERE server_id = ? ORDER BY id", [id])
    # The rows and the jobs are stored together or not at all.
    plan = provision(id, [task["id"] for task in tasks])
    await runtime.dispatch(plan, key=provision_key(id), connection=db)
    await db.commit()
    return RedirectResponse(f"/servers/{id}", 303)


@app.get("/servers/{id}")
async def show_server(request: Request, id: ServerId, db: Database) -> Response:
    for server in await db.execute_fetchall("SELECT * FROM servers WHERE id = ?", [id]):
        status = await status_of(provision_key(id))
        tasks = await db.execute_fetchall("SELECT * FROM tasks WHERE server_id = ?", [id])
        done = sum(task["state"] == "done" for task in tasks) / len(TASKS)
        if await status_of(destroy_key(id)) in ("pending", "running"):
            status = "being destroyed"
        elif status is None:  # its plan has been pruned, and the rows remain
            status = "completed" if done == 1 else "unfinished"
        return page(request, "server.html", server=server, tasks=tasks, status=status, done=done)
    raise HTTPException(404)


@app.get("/servers/{id}/progress")
async def stream_progress(id: ServerId) -> Response:
    try:
        handle = await runtime.get(key=provision_key(id))
    except NotFound:
        raise HTTPException(404) from None
    headers = {"X-Accel-Buffering": "no"}  # for nginx
    return StreamingResponse(progress_events(handle), 200, headers, "text/event-stream")


@app.post("/servers/{id}/destroy")
async def destroy(id: ServerId) -> Response:
    # A job, so that it is seen through even if this process dies halfway.
    handle = await runtime.dispatch(destroy_server(id), key=destroy_key(id))
    with suppress(InvalidState):
        await handle.restart()  # if an earlier try failed
    try:
        await asyncio.wait_for(handle.wait(), 3)
    except TimeoutError:  # its queue may be paused
        return RedirectResponse(f"/servers/{id}", 303)
    return RedirectResponse("/", 303)
