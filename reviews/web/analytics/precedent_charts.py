"""Charts of the work that precedents save."""

from gate.text.phrases import count_of
from reviews.access import visible_to
from reviews.analytics.counts import ChartCounts
from reviews.models.precedents import Precedent
from reviews.web.analytics import figures
from reviews.web.analytics.chart import SERIES, Chart, Item, buckets_of, choices_of, in_one_column

_SHOWN = 10
_LOOKED_UP = 200  # more than are shown, because the viewer may not be allowed to see some


def share_needing_a_person(counted: ChartCounts) -> Chart:
    return Chart(
        counted,
        "effort",
        "Share of cases that needed a person",
        f"Of {count_of(counted.total, 'case')}, per {counted.period.unit} of arrival: those that were "
        "reviewed, are still held, or ended while held.",
        "From",
        buckets_of(counted),
        choices_of("effort", {"person": SERIES[0]}),
        counted.by("bucket", "effort"),
        figures.share_line,
    )


def most_used(counted: ChartCounts) -> Chart:
    uses, viewer = counted.precedent_uses(), counted.selection.viewer
    precedents = Precedent.objects.filter(pk__in=[pk for pk, _ in uses.most_common(_LOOKED_UP)])
    precedents = precedents.filter(visible_to(viewer, "case")) if viewer else precedents
    questions = dict(precedents.values_list("pk", "user_query"))
    ranked = sorted(questions, key=lambda pk: (-uses[pk], pk))[:_SHOWN]
    return Chart(
        counted,
        "precedents",
        "Most used precedents",
        f"Of {count_of(counted.total, 'case')}: those that used each precedent.",
        "Precedent",
        [Item(pk, f"#{pk} {questions[pk] or '[erased]'}", {"precedent": str(pk)}) for pk in ranked],
        [Item(None, "Cases", colour=SERIES[0])],
        in_one_column(uses),
        figures.ranking,
        "No case in this range used a precedent.",
    )
