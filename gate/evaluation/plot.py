"""The plot of errors against the share held: as text, or as a page that needs no network."""

from collections.abc import Sequence

from gate.evaluation.tradeoff import Point

_SERIES = (("wrong_allow", "wrong ALLOW", "A", "#c2410c"), ("wrong_stop", "wrong STOP", "S", "#1d4ed8"))
_WIDTH, _HEIGHT = 60, 10


def plot_as_text(points: Sequence[Point]) -> list[str]:
    marks = [
        (point.figures["held"].share, point.figures[name].share, letter)
        for point in points
        for name, _, letter, _ in _SERIES
        if name in point.figures
    ]
    right = max([0.1, *(held for held, _, _ in marks)])
    top = max([0.05, *(error for _, error, _ in marks)])
    grid = [[" "] * (_WIDTH + 1) for _ in range(_HEIGHT + 1)]
    for held, error, letter in marks:
        row, column = grid[_HEIGHT - round(error / top * _HEIGHT)], round(held / right * _WIDTH)
        row[column] = letter if row[column] in (" ", letter) else "*"
    scale = [f"{top * (1 - y / _HEIGHT):6.1%}" if y % 5 == 0 else " " * 6 for y in range(_HEIGHT + 1)]
    return [
        "Errors against share held (A: wrong ALLOW, S: wrong STOP, *: both)",
        *(f"{tick} |{''.join(row).rstrip()}" for tick, row in zip(scale, grid, strict=True)),
        " " * 7 + "+" + "-" * (_WIDTH + 1),
        " " * 8 + "0%" + f"{right / 2:.0%}".center(_WIDTH - 4) + f"{right:.0%} held",
    ]


def plot_as_html(points: Sequence[Point]) -> str:
    from plotly import graph_objects  # slow to import

    figure = graph_objects.Figure()
    for name, title, _, colour in _SERIES:
        known = [point for point in points if name in point.figures]
        rates = [point.figures[name] for point in known]
        figure.add_scatter(
            name=title,
            x=[point.figures["held"].share for point in known],
            y=[rate.share for rate in rates],
            error_y={
                "array": [rate.high - rate.share for rate in rates],
                "arrayminus": [rate.share - rate.low for rate in rates],
                "thickness": 1,
            },
            text=[f"uncertain = {point.uncertain:g}, accept = {point.accept:g}" for point in known],
            line={"color": colour},
            marker={"size": [14 if point.is_current else 7 for point in known]},
        )
    figure.update_layout(
        title="Errors against share held. The large points are this policy's; bars are 95% intervals.",
        template="plotly_white",
        xaxis={"title": "Held for a person", "tickformat": ".0%", "rangemode": "tozero"},
        yaxis={"title": "Errors", "tickformat": ".0%", "rangemode": "tozero"},
    )
    return str(figure.to_html(include_plotlyjs=True, config={"displayModeBar": False}))
