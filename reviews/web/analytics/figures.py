"""Plotly figures for a chart's grid. Each mark carries the link of the cell that it shows."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from reviews.web.analytics.chart import Cell, Chart, Figure, Item

_HEIGHT, _ROW_HEIGHT = 250, 28
_LABEL_CHARS = 90


def _whole_number_axis(highest: int) -> dict[str, Any]:
    return {"rangemode": "tozero", "tickformat": ",d", **({"dtick": 1} if highest < 6 else {"nticks": 6})}


def _short(label: str, limit: int = _LABEL_CHARS) -> str:
    line = " ".join(label.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def _time_axis(labels: list[str]) -> dict[str, Any]:
    return {"type": "category", "categoryarray": labels, "range": [-0.5, len(labels) - 0.5], "tickangle": 0}


def columns(chart: Chart) -> tuple[Figure, int]:
    """A column for each row, with the series stacked."""
    labels = [row.label for row in chart.rows]
    data = [
        {
            "type": "bar",
            "name": column.label,
            "x": labels,
            "y": [cell.cases or None for cell in cells],
            "links": [cell.link for cell in cells],
            "marker": {"color": column.colour},
            "hovertemplate": "%{x}<br>%{fullData.name}: <b>%{y:,}</b><extra></extra>",
        }
        for column, cells in chart.series()
        if any(cell.cases for cell in cells)
    ]
    axis = _time_axis(labels)
    highest = max(sum(cell.cases for cell in cells) for _, cells in chart.table)
    layout = {"barmode": "stack", "bargap": 0.18, "showlegend": len(chart.columns) > 1, "xaxis": axis}
    return {"data": data, "layout": layout | {"yaxis": _whole_number_axis(highest)}}, _HEIGHT


def share_line(chart: Chart) -> tuple[Figure, int]:
    """The first column as a share of each row."""
    labels, column = [row.label for row in chart.rows], chart.columns[0]
    rows = [(cells[0], sum(cell.cases for cell in cells)) for _, cells in chart.table]
    trace = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": labels,
        "y": [cell.cases / total if total else None for cell, total in rows],
        "links": [cell.link for cell, _ in rows],
        "customdata": [f"{cell.cases:,} of {total:,}" for cell, total in rows],
        "connectgaps": True,
        "cliponaxis": False,
        "line": {"color": column.colour},
        "marker": {"color": column.colour},
        "hovertemplate": "%{x}<br><b>%{y:.0%}</b>, %{customdata}<extra></extra>",
    }
    axes = {"xaxis": _time_axis(labels), "yaxis": {"rangemode": "tozero", "tickformat": ".0%"}}
    return {"data": [trace], "layout": {"showlegend": False, **axes}}, _HEIGHT


def _bars(chart: Chart, column: Item, cells: Sequence[Cell], **style: Any) -> dict[str, Any]:
    return {
        "type": "bar",
        "orientation": "h",
        "name": column.label,
        "x": [cell.cases for cell in cells],
        "y": list(range(len(cells))),
        "links": [cell.link for cell in cells],
        "customdata": [_short(row.label) for row in chart.rows],
        "hovertemplate": "%{customdata}<br>%{fullData.name}: <b>%{x:,}</b><extra></extra>",
        "marker": {"color": [row.colour or column.colour for row in chart.rows], "opacity": 0.38},
        **style,
    }


def _labelled_rows(chart: Chart, bars: list[dict[str, Any]], figures: list[str], **layout: Any) -> Figure:
    """Labels lie on their bars, so that a narrow screen has room for both."""
    places = list(range(len(chart.rows)))
    labels = {
        "type": "scatter",
        "mode": "text",
        "x": [0] * len(places),
        "y": places,
        "text": [f"\u200e\u2002{_short(row.label)}" for row in chart.rows],
        "textposition": "middle right",
        "textfont": {"color": "var(--text)"},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    highest = max(cell.cases for _, cells in chart.table for cell in cells)
    y_axis = {"range": [len(places) - 0.4, -0.5], "tickvals": places, "showgrid": False}
    y_axis |= {"ticktext": [f"{figure}\u2002" for figure in figures], "tickfont": {"color": "var(--text)"}}
    layout |= {"xaxis": {"visible": False, "range": [0, highest]}, "yaxis": y_axis, "barcornerradius": 3}
    return {"data": [*bars, labels], "layout": layout}


def ranking(chart: Chart) -> tuple[Figure, int]:
    ((column, cells),) = chart.series()
    bars = [_bars(chart, column, cells, width=0.82)]
    figure = _labelled_rows(
        chart, bars, [f"{cell.cases:,}" for cell in cells], hovermode="y", showlegend=False
    )
    return figure, len(cells) * _ROW_HEIGHT + 16


def comparison(chart: Chart) -> tuple[Figure, int]:
    (this, now), (last, before) = chart.series()
    bars = [
        _bars(chart, this, now, width=0.66, offset=-0.35),
        _bars(chart, last, before, width=0.16, offset=0.33, marker={"color": last.colour}),
    ]
    changes = [
        f"{a.cases - b.cases:+,}".replace("-", "−").replace("+0", "0")
        for a, b in zip(now, before, strict=True)
    ]
    return _labelled_rows(chart, bars, changes, barmode="overlay", showlegend=False), len(
        now
    ) * _ROW_HEIGHT + 16


def heatmap(chart: Chart) -> tuple[Figure, int]:
    across, down = list(range(len(chart.columns))), list(range(len(chart.rows)))
    trace = {
        "type": "heatmap",
        "x": across,
        "y": down,
        "z": [[cell.cases or None for cell in cells] for _, cells in chart.table],
        "links": [[cell.link for cell in cells] for _, cells in chart.table],
        "customdata": [[f"{row.label}\n{column.label}" for column in chart.columns] for row in chart.rows],
        "text": [[f"{cell.cases:,}" if cell.cases else "" for cell in cells] for _, cells in chart.table],
        "texttemplate": "%{text}",
        "hovertemplate": "%{customdata}: <b>%{z:,}</b><extra></extra>",
        "hoverongaps": False,
        "colorscale": [[0, "var(--accent-soft)"], [1, "var(--heat)"]],
        "textfont": {"color": "var(--text)", "size": 12},
        "zmin": 0,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    headings = [_short(column.label, 24).replace(" ", "\n", 1) for column in chart.columns]
    layout = {
        "xaxis": {"side": "top", "tickvals": across, "ticktext": headings, "showline": False, "ticks": ""},
        "yaxis": {
            "autorange": "reversed",
            "tickvals": down,
            "ticktext": [f"{_short(row.label, 44)}\u2002" for row in chart.rows],
            "showgrid": False,
            "showline": False,
            "ticks": "",
        },
    }
    return {"data": [trace], "layout": layout}, len(down) * 24 + 64


def flow(chart: Chart) -> tuple[Figure, int]:
    """A row's key is its first two stages, as items, and the columns are the third."""
    flows: Counter[tuple[Item, Item]] = Counter()
    for row, cells in chart.table:
        start, middle = row.key
        for end, cell in zip(chart.columns, cells, strict=True):
            flows.update({(start, middle): cell.cases, (middle, end): cell.cases})
    flows = +flows
    nodes = list(dict.fromkeys(node for pair in flows for node in pair))
    middles = {row.key[1] for row in chart.rows}
    tones = [(start if start in middles else end).colour for start, end in flows]
    trace = {
        "type": "sankey",
        "arrangement": "fixed",
        "valueformat": ",d",
        "textfont": {"color": "var(--text)", "shadow": "none"},
        "node": {
            "label": [node.label for node in nodes],
            "color": [node.colour or "var(--line-strong)" for node in nodes],
            "links": [chart.link(node.narrowing) for node in nodes],
            "line": {"width": 0},
            "thickness": 12,
            "pad": 16,
            "hovertemplate": "%{label}: <b>%{value}</b><extra></extra>",
        },
        "link": {
            "source": [nodes.index(start) for start, _ in flows],
            "target": [nodes.index(end) for _, end in flows],
            "value": list(flows.values()),
            "color": [tone.replace("-fill", "-flow") for tone in tones],
            "links": [chart.link(start.narrowing, end.narrowing) for start, end in flows],
            "hovertemplate": "%{source.label} → %{target.label}: <b>%{value}</b><extra></extra>",
        },
    }
    return {"data": [trace], "layout": {"margin": {"t": 12, "b": 12}}}, 340
