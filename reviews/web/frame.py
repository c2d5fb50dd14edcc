"""The frame around every page: navigation for the viewer's role, and the banners."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.http import HttpRequest
from django.urls import get_script_prefix, reverse

from reviews.access import ADMINS, ANALYSTS, EVERYONE, REVIEWERS
from reviews.lifecycle.expire import sweep_is_late
from reviews.models import Person
from reviews.policies.versions import current_workspace


@cache
def _path_of(url_name: str, script_prefix: str) -> str:
    """Every page shows the whole menu. The prefix is an argument only because the path depends on it."""
    return reverse(url_name)


@dataclass(frozen=True)
class Link:
    group: str
    label: str
    url_name: str
    roles: Collection[str]
    whole_workspace: bool = False

    @property
    def path(self) -> str:
        return _path_of(self.url_name, get_script_prefix())


NAVIGATION = (
    Link("Review", "Queue", "queue", REVIEWERS),
    Link("Review", "Team", "queue-team", EVERYONE),
    Link("Review", "Spot checks", "spot-checks", REVIEWERS),
    Link("Review", "Precedents", "precedents", EVERYONE),
    Link("Review", "Your notices", "notices", REVIEWERS),
    Link("Review", "New request", "submit", REVIEWERS),
    Link("Review", "Import a file", "imports", REVIEWERS),
    Link("Study", "Analytics", "analytics", ANALYSTS),
    Link("Study", "Cases", "cases", EVERYONE),
    Link("Study", "Gaps", "gaps", EVERYONE),
    Link("Study", "Sources", "sources", EVERYONE),
    Link("Study", "Error rates", "error-rates", ANALYSTS),
    Link("Study", "Compare", "compare", ANALYSTS),
    Link("Control", "Policy", "policy", ADMINS, whole_workspace=True),
    Link("Control", "No deadline", "manual-holds", ADMINS),
    Link("Control", "People", "people", ADMINS, whole_workspace=True),
    Link("Control", "Applications", "applications", ADMINS),
    Link("Control", "Webhooks", "webhooks", ADMINS),
    Link("Control", "Compliance", "compliance", ADMINS, whole_workspace=True),
    Link("Control", "Admin log", "admin-log", ADMINS, whole_workspace=True),
)


def frame(request: HttpRequest) -> dict[str, Any]:
    """Some values are functions, so that a fragment, which has no frame, does no work for them."""
    role, limited = (
        (request.user.role, request.user.is_limited) if isinstance(request.user, Person) else ("", True)
    )
    links = [link for link in NAVIGATION if role in link.roles and not (limited and link.whole_workspace)]
    enclosing = (link for link in links if request.path.startswith(link.path))
    return {
        "navigation": links,
        "current_link": cache(lambda: max(enclosing, key=lambda link: len(link.path), default=None)),
        "guide": f"guides/{role}.md",
        "sweep_is_late": sweep_is_late,
        "is_sample_workspace": lambda: current_workspace().is_sample,
    }
