from typing import Any

from django.apps import AppConfig
from django.db import connections
from django.db.models.signals import post_migrate, pre_migrate

from reviews.db import schema


def _before_migrating(using: str, plan: list[Any], **kwargs: Any) -> None:
    if plan and connections[using].vendor == "sqlite":
        # Rebuilding a table would trip over the triggers that name it.
        schema.drop_triggers(connections[using])


def _after_migrating(using: str, **kwargs: Any) -> None:
    schema.install_triggers(connections[using])
    schema.install_search_index(connections[using])


class ReviewsConfig(AppConfig):
    name = "reviews"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        pre_migrate.connect(_before_migrating, sender=self)
        post_migrate.connect(_after_migrating, sender=self)
