"""What an ordinary job is given: about 230 bytes of JSON."""

from dataclasses import dataclass


@dataclass
class Item:
    article: str
    count: int
    price: float


@dataclass
class Order:
    number: int
    email: str
    country: str
    items: list[Item]


def order_fields(number):
    """As plain data, which is what the peers are quickest with."""
    items = [{"article": f"{number}-{n}", "count": n, "price": 4.25 * n} for n in (1, 2, 3)]
    email = f"customer.number.{number}@example.org"
    return {"number": number, "email": email, "country": "Portugal", "items": items}


def an_order(number):
    fields = order_fields(number)
    fields["items"] = [Item(**item) for item in fields["items"]]
    return Order(**fields)


def total(order):
    return sum(item.count * item.price for item in order.items)


def total_of_fields(fields):
    return sum(item["count"] * item["price"] for item in fields["items"])


TOTAL = total(an_order(0))
