"""The dashboard, for staff: `path("jobs/", include("asyncjobs.django.urls"))`."""

import functools
from typing import Any

from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpResponse
from django.urls import NoReverseMatch, re_path, reverse
from django.views.decorators.csrf import csrf_exempt

from ..web._http import Reply
from ..web._site import Site
from ._runtime import site_runtime


@functools.cache
def _site() -> Site:
    return Site(
        site_runtime(),
        lambda request: request.may_see_jobs,
        read_only=False,
        work_command="manage.py asyncjobs work",
    )


def _respond(request: Any, path: str = "") -> Any:
    # Here, since the site runs on an event loop, where the ORM may not be asked.
    request.may_see_jobs = request.user.is_active and request.user.is_staff
    query, form = request.GET.dict(), request.POST.urlencode().encode()

    async def read_body() -> Any:
        return form

    answer = functools.partial(
        _site().respond, request, f"/{path}", query, HttpResponse, _to_response, read_body
    )
    return site_runtime().call(answer, "sync_to_async(view)(request)")


def _to_response(reply: Reply) -> Any:
    return HttpResponse(reply.body, status=reply.status, headers=reply.headers)


def _dashboard(request: Any, path: str = "") -> Any:
    return login_required(_respond, login_url=_admin_login())(request, path)


def _admin_login() -> str | None:
    try:
        return str(reverse("admin:login"))
    except NoReverseMatch:
        return None  # which stands for LOGIN_URL


# The site itself refuses changes from other pages than its own. On SQLite, its writes would wait
# for the request's transaction.
_view = transaction.non_atomic_requests(site_runtime().alias)(csrf_exempt(_dashboard))
_view.login_required = False  # or LoginRequiredMiddleware would choose the login page

app_name = "asyncjobs"
urlpatterns = [re_path(r"^$", _view, name="dashboard"), re_path(r"^(?P<path>.+)$", _view)]
