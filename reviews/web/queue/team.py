"""The team view: backlog, oldest case, share settled in time and expected expiries, by queue."""

from django.http import HttpResponse
from django.shortcuts import render

from reviews.access import EVERYONE, private_queues
from reviews.queue.scope import QueueScope
from reviews.queue.team import queue_standings
from reviews.web.pages import PageRequest, page


@page(EVERYONE)
def team(request: PageRequest) -> HttpResponse:
    queues = queue_standings(QueueScope.of(request.user), private_queues())
    return render(request, "queue/team.html", {"queues": queues})
