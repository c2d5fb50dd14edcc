from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "stopfirst_site"

    def ready(self) -> None:
        import_module("stopfirst_site.checks")
