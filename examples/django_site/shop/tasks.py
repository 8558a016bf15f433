"""Django's own kind of task. It runs on the same workers as the jobs."""

from django.tasks import task

from .models import Order


@task
def thank(order_id):
    print(f"Thank you, {Order.objects.get(pk=order_id).email}")
