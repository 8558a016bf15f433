from asyncjobs import PREVIOUS, chain, job

from .models import Order

CENTS_EACH = 1250


@job(retries=3)
def price(order_id: int) -> int:
    return Order.objects.get(pk=order_id).quantity * CENTS_EACH


@job(retries=3)
async def confirm(order_id: int, cents: int) -> None:
    await Order.objects.filter(pk=order_id).aupdate(cents=cents, is_confirmed=True)


def fulfil(order_id: int):
    return chain(price(order_id), confirm(order_id, PREVIOUS))
