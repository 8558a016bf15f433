from django.contrib import admin
from django.urls import include, path
from shop import views

urlpatterns = [
    path("", views.orders),
    path("admin/", admin.site.urls),
    path("jobs/", include("asyncjobs.django.urls")),
]
