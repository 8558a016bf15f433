from django.db import models


class Order(models.Model):
    email = models.EmailField()
    quantity = models.PositiveSmallIntegerField()
    cents = models.PositiveIntegerField(null=True, editable=False)
    is_confirmed = models.BooleanField(default=False, editable=False)
