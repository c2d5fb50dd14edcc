"""Template tags and filters that every template has."""

from datetime import datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from gate.decision.readings import Span
from gate.policy import reasons
from reviews import clock, wording
from reviews.access import BEAT, COMMAND_LINE
from reviews.models import Case
from reviews.states import State, TerminalReason
from reviews.web.passage_text import formatted_passage

register = template.Library()
register.filter("formatted", formatted_passage)

_SYSTEM_ACTORS = {BEAT: "scheduler", COMMAND_LINE: "command line"}


@register.simple_tag
def badge(code: str) -> SafeString:
    """A verdict, or the judgment of a reason code, with a shape as well as a colour."""
    name = reasons.judgment_of(code)
    return format_html(
        '<span class="badge badge-{}">{}</span>', name.lower(), wording.VERDICTS.get(name, name)
    )


@register.filter
def lane_label(code: str) -> str:
    """What a held case waits for, from its lane or its reason code."""
    return wording.LANES.get(code.partition(".")[0].upper(), "")


@register.filter
def status_label(case: Case) -> str:
    """Where a case stands, or how it ended."""
    if case.terminal_reason == TerminalReason.DOWNSTREAM_ACTION:
        return "Used"
    if case.terminal_reason == TerminalReason.TIMEOUT:
        return "Expired"
    if case.terminal_reason == TerminalReason.MANUAL_CLOSE:
        return "Declined" if case.state == State.STOPPED else "Closed or withdrawn"
    return lane_label(case.reason_code) if case.state == State.HELD else wording.STATES[case.state]


@register.simple_tag
def signal_legend() -> list[tuple[str, str]]:
    return list(wording.SIGNALS.values())


@register.filter
def reason_label(code: str) -> str:
    return reasons.label_of(code)


@register.filter
def plain_words(name: str) -> str:
    return wording.in_plain_words(str(name))


@register.filter
def actor_name(actor: str) -> str:
    return _SYSTEM_ACTORS.get(actor) or actor.partition(":")[2] or actor


@register.filter
def duration(length: timedelta | float | None) -> str:
    """A timedelta or seconds, in its two largest units."""
    if length is None:
        return "–"
    seconds = max(length.total_seconds() if isinstance(length, timedelta) else length, 0)
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    days, hours, minutes = int(seconds // 86400), int(seconds // 3600 % 24), int(seconds // 60 % 60)
    if days:
        return f"{days} d {hours} h"
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min" if minutes else f"{int(seconds)} s"


@register.filter
def time_left(deadline: datetime | None) -> str:
    if deadline is None:
        return "No deadline"
    left = deadline - clock.now()
    return duration(max(left.total_seconds(), 1)) if left > timedelta(0) else "Overdue"


@register.filter
def age(moment: datetime) -> str:
    return duration(max((clock.now() - moment).total_seconds(), 1))


@register.filter
def when(moment: datetime | None, seconds: bool = False) -> str:
    """A time in the viewer's zone."""
    if moment is None:
        return "–"
    local = timezone.localtime(moment)
    shown = f"{local.day} {local:%b %Y, %H:%M}" + (f":{local:%S}" if seconds else "")
    return format_html('<time datetime="{}">{}</time>', local.isoformat(timespec="seconds"), shown)


@register.filter
def percent(share: float | None, digits: int = 0) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


@register.filter
def highlight(text: str, span: Span | None) -> str:
    if not span:
        return text
    return format_html("{}<mark>{}</mark>{}", text[: span[0]], text[span[0] : span[1]], text[span[1] :])
