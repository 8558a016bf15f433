from django.db import transaction
from django.forms import modelform_factory
from django.shortcuts import redirect, render

from asyncjobs.django import runtime

from .jobs import fulfil
from .models import Order
from .tasks import thank

OrderForm = modelform_factory(Order, fields=["email", "quantity"])


def orders(request):
    form = OrderForm(request.POST or None)
    if form.is_valid():
        with transaction.atomic():  # the order and its work are stored together, or not at all
            order = form.save()
            runtime.dispatch_sync(fulfil(order.pk))
            thank.enqueue(order.pk)
        return redirect(request.path)
    latest = Order.objects.order_by("-pk")[:20]
    return render(request, "shop/orders.html", {"form": form, "orders": latest})
