"""Place an order, approve it in the browser, and watch it go through or be taken back.

    pip install ".[web]" fastapi
    uvicorn app:app --app-dir examples/order_approval

Then open http://127.0.0.1:8000/. Kill the server at any step and start it again: the order goes on.
"""

import contextlib
import uuid
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import parse_qsl

import partners
from fastapi import Depends, FastAPI, Header, HTTPException, Request
from fastapi.responses import RedirectResponse, Response, StreamingResponse
from fastapi.templating import Jinja2Templates
from orders import Decision, Order, approval, fulfil

from asyncjobs import Handle, InvalidState, KeyConflict, NotFound, Runtime
from asyncjobs.web import dashboard, output_events, progress_events

runtime = Runtime("orders.db")
templates = Jinja2Templates(Path(__file__).parent / "templates")


def is_local(request: Request) -> bool:
    """Enough for a demonstration. A real application asks who is logged in."""
    return request.client is not None and request.client.host in ("127.0.0.1", "::1")


async def order_handle(id: str) -> Handle[str]:
    try:
        return await runtime.get(id)
    except NotFound:
        raise HTTPException(404, "There is no such order.") from None


async def form_fields(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode()))


OrderHandle = Annotated[Handle[str], Depends(order_handle)]
Form = Annotated[dict[str, str], Depends(form_fields)]

app = FastAPI(lifespan=runtime.lifespan)
app.mount("/jobs", dashboard(runtime, authorize=is_local))


@app.get("/")
async def list_orders(request: Request) -> Response:
    orders = []
    async for order in runtime.find(name=fulfil):
        orders.append(order)
        if len(orders) == 50:
            break
    page = {"orders": orders, "form_id": uuid.uuid4(), "strike": partners.STRIKE.exists()}
    return templates.TemplateResponse(request, "orders.html", page)


@app.post("/orders")
async def place_order(form: Form) -> Response:
    item, quantity = form.get("item", "").strip(), form.get("quantity", "")
    if not item or not quantity.isdecimal() or not 0 < int(quantity) <= 1000:
        raise HTTPException(422, "An order needs an item, and a quantity from 1 to 1,000.")
    plan = fulfil(Order(item, int(quantity)))
    try:
        handle = await runtime.dispatch(plan, key=form.get("form_id"))  # a double click is one
    except KeyConflict:  # the form was filled in anew, after Back
        handle = await runtime.dispatch(plan)
    return RedirectResponse(f"/orders/{handle.id}", 303)


@app.post("/strike")
async def toggle_strike() -> Response:
    partners.STRIKE.unlink() if partners.STRIKE.exists() else partners.STRIKE.touch()
    return RedirectResponse("/", 303)


@app.get("/orders/{id}")
async def show_order(request: Request, handle: OrderHandle) -> Response:
    return templates.TemplateResponse(request, "order.html", {"order": await handle.snapshot()})


@app.get("/orders/{id}/output")
async def stream_output(
    handle: OrderHandle, last_event_id: Annotated[str | None, Header()] = None
) -> Response:
    return StreamingResponse(output_events(handle, last_event_id), media_type="text/event-stream")


@app.get("/orders/{id}/progress")
async def stream_progress(handle: OrderHandle) -> Response:
    return StreamingResponse(progress_events(handle), media_type="text/event-stream")


@app.post("/orders/{id}/{action}")
async def steer(
    handle: OrderHandle, action: Literal["approve", "refuse", "cancel", "restart"], form: Form
) -> Response:
    with contextlib.suppress(InvalidState):  # someone else was quicker, as the page will show
        if action == "cancel":
            await handle.cancel()
        elif action == "restart":
            await handle.restart()
        else:
            # With the key, a second answer is not kept for the next time that it asks.
            await handle.send(approval, Decision(action == "approve"), key=form.get("question"))
    return RedirectResponse(f"/orders/{handle.id}", 303)
