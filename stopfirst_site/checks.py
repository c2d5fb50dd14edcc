"""Numbered system checks for settings that can't work. Servers run them as they start."""

import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core import checks
from django.core.checks import CheckMessage, Error
from django.core.checks import Warning as Caution

from stopfirst_site import environment

_SHORTEST_TOKEN = 16


def _misspellings() -> Iterator[CheckMessage]:
    for name in os.environ:
        if (
            name.startswith("STOPFIRST_")
            and (short := name.removeprefix("STOPFIRST_")) not in environment.NAMES
        ):
            close = get_close_matches(short, environment.NAMES, n=1)
            hint = (
                f"Did you mean STOPFIRST_{close[0]}?"
                if close
                else "docs/reference/settings.md lists the settings."
            )
            yield Caution(f"{name} is not a setting, so it is ignored.", hint=hint, id="stopfirst.W001")


def _services() -> Iterator[CheckMessage]:
    if settings.REDIS_URL and not re.match(
        r"rediss?://([^/]*@)?([^/:@]+|\[.+\])(:\d+)?(/\d*)?(\?|$)", settings.REDIS_URL
    ):
        yield Error(
            "STOPFIRST_REDIS_URL is not a Redis address.",
            hint="Write redis://HOST:PORT/0, or rediss://:PASSWORD@HOST:PORT/0 for TLS.",
            id="stopfirst.E002",
        )
    if settings.REDIS_CA_FILE and not Path(settings.REDIS_CA_FILE).is_file():
        yield Error(
            "STOPFIRST_REDIS_CA_FILE is not a file.",
            hint="Name the PEM file of the authority that signed the Redis server's certificate.",
            id="stopfirst.E010",
        )
    if settings.REDIS_URL and not environment.setting("DATABASE_URL"):
        yield Caution(
            "STOPFIRST_REDIS_URL is set, but the database is the embedded one.",
            hint="Set STOPFIRST_DATABASE_URL too, or run `worker` and `beat` with this STOPFIRST_HOME.",
            id="stopfirst.W003",
        )


def _access() -> Iterator[CheckMessage]:
    if 0 < len(settings.METRICS_TOKEN) < _SHORTEST_TOKEN:
        yield Caution(
            f"STOPFIRST_METRICS_TOKEN has fewer than {_SHORTEST_TOKEN} characters.",
            hint="Make one with `openssl rand -hex 32`.",
            id="stopfirst.W004",
        )
    if any("/" in host or re.search(r":\d+$", host) for host in settings.NAMED_HOSTS):
        yield Error(
            "STOPFIRST_ALLOWED_HOSTS has an entry with a scheme, a port or a path.",
            hint="List bare names, such as gate.example.com.",
            id="stopfirst.E005",
        )


def _single_sign_on() -> Iterator[CheckMessage]:
    oidc = settings.OIDC
    if not (oidc["issuer"] or oidc["client_id"]):
        return
    if not find_spec("allauth"):
        yield Error(
            "OIDC sign-in needs django-allauth, which is not installed.",
            hint="In the checkout, run: pip install '.[oidc]'",
            id="stopfirst.E006",
        )
    if not (oidc["issuer"] and oidc["client_id"]):
        yield Error(
            "OIDC sign-in is only partly set up.",
            hint="Set both STOPFIRST_OIDC_ISSUER and STOPFIRST_OIDC_CLIENT_ID.",
            id="stopfirst.E007",
        )
    elif not re.match(r"https://|http://(localhost|127\.0\.0\.1|\[::1\])([:/]|$)", oidc["issuer"]):
        yield Error(
            "STOPFIRST_OIDC_ISSUER is not an https:// address.",
            hint="TLS is what proves that a token came from the provider. Only loopback may use http://.",
            id="stopfirst.E008",
        )
    if not any(oidc["groups"].values()):
        yield Error(
            "No OIDC group has a role, so nobody could sign in that way.",
            hint="Set STOPFIRST_OIDC_ADMIN_GROUPS, or its like for operators or analysts.",
            id="stopfirst.E009",
        )


@checks.register("stopfirst")
def check_settings(**kwargs: Any) -> list[CheckMessage]:
    return [*_misspellings(), *_services(), *_access(), *_single_sign_on()]
