"""A gap between shares is drawn in points, as it is written: an axis in per cent would read as a relative change."""

from collections.abc import Sequence
from dataclasses import replace

from fairlib.render import charts

POINTS = 100  # in a share of one


def against_gap(
    traces: Sequence[charts.Dots], gap_title: str, y_title: str, line: tuple[float, str] | None = None
) -> charts.Points:
    """Shares against gaps. The traces give their gaps as shares too."""
    in_points = [replace(trace, x=tuple(POINTS * gap for gap in trace.x)) for trace in traces]
    axis = charts.Axis(f"{gap_title}, in points", percent=False)
    return replace(charts.scatter(in_points, axis.title, y_title, line), x=axis)
