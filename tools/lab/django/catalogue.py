"""Serves products through Django's cache, by get_or_set and by cache_page."""

import os

import django
from django.conf import settings
from django.core.cache import cache
from django.core.wsgi import get_wsgi_application
from django.db import models
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.cache import cache_page

TTL = int(os.environ["LAB_TTL"])
# So many qualified columns push FROM past the end of what MySQL keeps of a statement.
ATTRIBUTES = 41
WIDGETS = 6
PANEL_TTL = 6 * 3600

settings.configure(
    ALLOWED_HOSTS=["*"],
    INSTALLED_APPS=[__name__],
    ROOT_URLCONF=__name__,
    SECRET_KEY="unused",
    USE_TZ=True,
    TIME_ZONE="UTC",
    LOGGING_CONFIG=None,
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.mysql",
            "HOST": "127.0.0.1",
            "PORT": os.environ["LAB_DB_PORT"],
            "USER": os.environ["LAB_DB_USER"],
            "PASSWORD": os.environ["LAB_DB_PASSWORD"],
            "NAME": os.environ["LAB_DB_NAME"],
        }
    },
    # A connection for each request, as Django's own Redis backend opens since 4.0.
    DJANGO_REDIS_CONNECTION_FACTORY="pools.PoolForEachThread",
    DJANGO_REDIS_CLOSE_CONNECTION=True,
    CACHES={
        "default": {
            "BACKEND": "django_redis.cache.RedisCache",
            "LOCATION": f"redis://127.0.0.1:{os.environ['LAB_REDIS_PORT']}",
            "KEY_PREFIX": os.environ["LAB_PREFIX"],
            "OPTIONS": {"IGNORE_EXCEPTIONS": True, "SOCKET_TIMEOUT": 0.3},
        }
    },
)
django.setup()


class Product(models.Model):
    """A product's short form."""

    slug = models.SlugField()
    name = models.CharField(max_length=40)
    price = models.IntegerField()
    score = models.FloatField()

    class Meta:
        app_label = "catalogue"
        db_table = "products"


class ProductSheet(models.Model):
    """A product with all its attributes."""

    slug = models.SlugField()
    score = models.FloatField()

    class Meta:
        app_label = "catalogue"
        db_table = "catalogue_product_sheet"


for n in range(ATTRIBUTES):
    ProductSheet.add_to_class(f"attribute_value_{n:02}", models.IntegerField())


class Panel(models.Model):
    """A row of a menu or the like."""

    zone = models.CharField(max_length=16)
    level = models.IntegerField()
    score = models.FloatField()

    class Meta:
        abstract = True


PANELS: dict[str, type[Panel]] = {
    table: type(
        table,
        (Panel,),
        {"__module__": __name__, "Meta": type("Meta", (), {"app_label": "catalogue", "db_table": table})},
    )
    for table in ("menu_items", "tags", "banners", "notices")
}


def cached_product(slug: str, ttl: float) -> Product | None:
    """Return a product. Its absence is not cached."""
    try:
        found: Product = cache.get_or_set(f"product_{slug}", lambda: Product.objects.get(slug=slug), ttl)
    except Product.DoesNotExist:
        return None
    return found


def product(request: HttpRequest, slug: str) -> HttpResponse:
    """Show a product."""
    found = cached_product(slug, float(request.GET.get("ttl", TTL)))
    return JsonResponse({"name": found.name}) if found else HttpResponse(status=404)


def widgets(_request: HttpRequest, slug: str) -> HttpResponse:
    """Show a page whose every widget looks the product up for itself."""
    found = [cached_product(slug, TTL) for _ in range(WIDGETS)]
    return JsonResponse({"names": [p.name for p in found if p]}, status=200 if all(found) else 404)


def sheet(_request: HttpRequest, slug: str) -> HttpResponse:
    """Show a product's attributes."""
    found = ProductSheet.objects.filter(slug=slug).values().first()
    return JsonResponse(found) if found else HttpResponse(status=404)


def panel(_request: HttpRequest, table: str, zone: str, key: str) -> HttpResponse:
    """Show a part that every page has. Its key has no id."""
    rows = cache.get_or_set(key, lambda: list(PANELS[table].objects.filter(zone=zone).values()), PANEL_TTL)
    return JsonResponse({"rows": rows})


def notices(_request: HttpRequest) -> HttpResponse:
    """Show what is never cached."""
    return JsonResponse({"rows": list(PANELS["notices"].objects.filter(level__gte=1).values())})


urlpatterns = [
    path("panels/<table>/<zone>/<key>", panel),
    path("notices", notices),
    path("products/<slug:slug>", product),
    path("widgets/<slug:slug>", widgets),
    path("sheets/<slug:slug>", cache_page(TTL)(sheet)),
]
application = get_wsgi_application()
