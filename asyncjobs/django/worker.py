"""The APP that `manage.py asyncjobs` gives to the command line. Each worker process imports it."""

import django
from django.apps import apps

from ._runtime import site_runtime

if not apps.ready:
    django.setup()

runtime = site_runtime()
