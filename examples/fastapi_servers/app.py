"""Create a server, watch it being set up, and destroy it at any moment.

    pip install ".[web]" fastapi
    uvicorn app:app --app-dir examples/fastapi_servers

Then open http://127.0.0.1:8000/. It works the same with `--workers 4`.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated
from urllib.parse import parse_qs

import database
from aiosqlite import Connection
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi import Path as InPath
from fastapi.responses import RedirectResponse, Response, StreamingResponse
from fastapi.templating import Jinja2Templates
from provisioning import TASKS, destroy_server, provision, provision_key

from asyncjobs import NotFound, Runtime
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


@app.get("/")
async def list_servers(request: Request, db: Database) -> Response:
    servers = await db.execute_fetchall("SELECT * FROM servers")
    return templates.TemplateResponse(request, "servers.html", {"servers": servers})


@app.post("/servers")
async def create_server(request: Request, db: Database) -> Response:
    form = parse_qs((await request.body()).decode(errors="replace"))
    if not (name := form.get("name", [""])[0].strip()):
        raise HTTPException(422, "a server needs a name")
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
        tasks = await db.execute_fetchall("SELECT * FROM tasks WHERE server_id = ?", [id])
        return templates.TemplateResponse(
            request, "server.html", {"server": server, "tasks": tasks}
        )
    raise HTTPException(404, "there is no such server")


@app.get("/servers/{id}/progress")
async def stream_progress(id: ServerId) -> Response:
    try:
        handle = await runtime.get(key=provision_key(id))
    except NotFound:
        raise HTTPException(404, "this server is not being set up") from None
    return StreamingResponse(progress_events(handle), media_type="text/event-stream")


@app.post("/servers/{id}/destroy")
async def destroy(id: ServerId) -> Response:
    # A job, so that it is seen through even if this process dies halfway.
    await (await runtime.dispatch(destroy_server(id)))
    return RedirectResponse("/", 303)
