from django.test import TestCase

from asyncjobs.django import runtime
from asyncjobs.testing import fake

from .jobs import fulfil
from .models import Order


class OrderTests(TestCase):
    def test_an_order_is_fulfilled(self):
        with fake(runtime) as bus:
            self.client.post("/", {"email": "ada@example.com", "quantity": 2})
        self.assertIn(fulfil(Order.objects.get().pk), bus.dispatched)
