"""The manual's chart: how many times better than plain OpenCL each figure is."""

from pathlib import Path

import matplotlib as mpl  # type: ignore[import]
from matplotlib.figure import Figure as Canvas  # type: ignore[import]

from bench.table import SIDE_NAMES, Result, number

COLOURS = {"clcd": "#1f6fb2", "exec": "#e08a1e"}
BAR = 0.38


def gain(result: Result, ratio: float) -> float:
    """More is better for rates, and less for everything else."""
    return ratio if result["unit"].endswith("/s") else 1 / ratio


def gains(result: Result) -> dict[str, float]:
    """Rows whose goal is a fixed bound, such as idle use, have no ratio worth drawing."""
    values = {side: figure["value"] for side, figure in result["figures"].items()}
    if not values.get("plain") or (result["reach"] and result["reach"]["basis"] != "plain"):
        return {}
    return {s: gain(result, values[s] / values["plain"]) for s in COLOURS if values.get(s)}


def draw(report: Result, path: Path) -> None:
    results = [result for result in report["rows"] if gains(result)]
    canvas = Canvas(figsize=(10, 1.6 + 0.42 * len(results)), layout="constrained")
    axes = canvas.subplots()
    legend = {}
    for place, result in enumerate(results):
        bars = gains(result)
        for index, (side, value) in enumerate(bars.items()):
            y = place + (index - (len(bars) - 1) / 2) * BAR
            legend[SIDE_NAMES[side]] = axes.barh(y, value - 1, BAR, left=1, color=COLOURS[side])
            label = {"xytext": (4, 0), "textcoords": "offset points", "va": "center", "size": 8}
            axes.annotate(f"{number(value)}×", (max(value, 1), y), **label)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}×")
    axes.xaxis.set_minor_formatter(lambda *_: "")
    axes.use_sticky_edges = False
    axes.margins(x=0.12, y=0.02)
    axes.axvline(1, color="#444444", linewidth=0.8)
    axes.set_yticks(range(len(results)), [result["title"] for result in results], size=9)
    axes.invert_yaxis()
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)
    axes.set_xlabel("times better than plain OpenCL (left of the line: worse)")
    axes.legend(legend.values(), legend.keys(), loc="lower right", frameon=False)
    canvas.suptitle(f"clcd against plain OpenCL on {report['device']}")
    # Text stays text, and the same figures give the same file.
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "clcd"}):
        canvas.savefig(path, metadata={"Date": None, "Creator": None})
