"""Calls the fix in each way that Django allows, and fails if it differs."""

import importlib.util
import traceback
from collections.abc import Callable

from django.apps import apps
from django.core.cache import cache, caches
from django.http import HttpRequest, HttpResponse
from django.template import Context, Template, engine
from django.template.response import SimpleTemplateResponse
from django_redis.cache import RedisCache


def rows(get_or_set: Callable[..., object]) -> None:
    assert get_or_set("plain", 7) == 7 and 200 < cache.ttl("plain") <= 330
    assert get_or_set("forever", lambda: False, None) is False and cache.ttl("forever") is None
    assert get_or_set("forever", default=8, timeout=600.0, version=2) == 8 and cache.get("forever", version=2) == 8
    product = apps.get_model("catalogue.Product")
    for _ in range(2):
        try:
            get_or_set("absent", lambda: product.objects.get(slug="absent"), 600)
            raise AssertionError("DoesNotExist was not raised")
        except product.DoesNotExist:
            assert not cache.has_key("absent")


class Lazy(SimpleTemplateResponse):
    """A page that is rendered after its view has returned."""

    @property
    def rendered_content(self) -> str:
        return Template("page", engine=engine.Engine()).render(Context())


def pages(cache_page: Callable[..., Callable[..., Callable[..., Lazy]]], request: HttpRequest) -> None:
    views: list[HttpRequest] = []

    def view(request: HttpRequest) -> Lazy:
        views.append(request)
        return Lazy("unused")

    for timeout, prefix in (600, None), (None, "other"):
        cached = cache_page(timeout, cache="default", key_prefix=prefix)(view)
        assert cached(request).render().content == cached(request).content == b"page"
    assert len(views) == 2 and not cache.keys("rebuild:*")


def page(request: HttpRequest) -> HttpResponse:
    try:
        if importlib.util.find_spec("fix") is None:
            deleting: RedisCache = caches["default"]
            assert not deleting._ignore_exceptions, "a delete that fails would be ignored"
            rows(caches["reads"].get_or_set)
        elif hasattr(fix := importlib.import_module("fix"), "cache_page"):
            pages(fix.cache_page, request)
        else:
            rows(fix.get_or_set)
    except Exception:
        return HttpResponse(traceback.format_exc()[-380:], status=500)
    return HttpResponse()
