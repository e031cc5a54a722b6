"""Rewrites the figures of docs/performance.md, and its chart, from the benchmark's JSON."""

import argparse
import json
import sys
from pathlib import Path

from bench import chart
from bench.rows import ROWS
from bench.table import SIDE_NAMES, Result, duration, notes_text, number, ratio_text, reach_text

BEGIN = "<!-- scripts/bench-report writes from here -->\n"
END = "<!-- to here -->\n"


def merge(paths: list[Path]) -> list[Result]:
    """One report for each device. A row that was measured again replaces the earlier one."""
    devices: dict[str, Result] = {}
    order = [row.name for row in ROWS]
    for path in paths:
        report = json.loads(path.read_text("utf-8"))
        if report.get("format") != 1:
            raise ValueError(f"{path} is not in format 1 of scripts/bench --json")
        merged = devices.setdefault(report["device"], report | {"rows": [], "commands": []})
        merged["commands"].append(report["command"])
        rows = {row["name"]: row for row in merged["rows"] + report["rows"]}
        merged["rows"] = [rows[name] for name in order if name in rows]
    return list(devices.values())


def cell(result: Result, side: str) -> str:
    if side in result["errors"]:
        return "failed"
    figure = result["figures"].get(side)
    if not figure:
        return ""
    text = f"{number(figure['value'])} {result['unit']}"
    if ratio := ratio_text(result, side):
        text += f" (**{ratio}**)"
    if figure["samples"]:
        text += f"<br><sub>{duration(figure['median_us'])} / {duration(figure['p99_us'])}</sub>"
    return text


def verdict(result: Result) -> str:
    missed = [SIDE_NAMES[side] for side, holds in result["holds"].items() if holds is False]
    if missed:
        return f"{reach_text(result)}: **missed** by {' and '.join(missed)}"
    if result["holds"] and all(result["holds"].values()):
        return f"{reach_text(result)}: holds"
    return f"{reach_text(result)}: unknown" if result["reach"] else "none"


def section(report: Result) -> str:
    commands = ", ".join(f"`{command}`" for command in report["commands"])
    lines = [
        f"### {report['device']}\n",
        f"{report['platform']}, {report['cores']} cores, {report['clcd']}, {report['date']}. "
        f"Measured with {commands}.\n",
        "| Row | Plain OpenCL | libclcd | `clcdctl exec` | Reach |",
        "|---|---|---|---|---|",
    ]
    notes = []
    for result in report["rows"]:
        cells = [cell(result, side) for side in SIDE_NAMES]
        title = f"{result['title']} (`{result['name']}`)"
        lines.append(f"| {' | '.join([title, *cells, verdict(result)])} |")
        notes += [
            f"| `{result['name']}` | {SIDE_NAMES[side]} | {notes_text(figure)} |"
            for side, figure in result["figures"].items()
            if figure["notes"]
        ]
    if notes:
        lines += ["", "| Row | Side | Also measured |", "|---|---|---|", *notes]
    return "\n".join(lines) + "\n"


def rewrite(page: Path, reports: list[Result], picture: str) -> None:
    before, begin, rest = page.read_text("utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"{page} lacks the lines {BEGIN.strip()} and {END.strip()}")
    image = f"![clcd against plain OpenCL on {reports[0]['device']}]({picture})\n"
    figures = "\n".join(["", image, *map(section, reports), ""])
    page.write_text(before + begin + figures + end + after, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench-report", description=__doc__)
    parser.add_argument("json", nargs="+", type=Path, help="the first one's device is drawn")
    default = Path(__file__).resolve().parents[2] / "docs/performance.md"
    parser.add_argument("--page", type=Path, default=default, help="the page to rewrite")
    arguments = parser.parse_args()
    picture = arguments.page.with_suffix(".svg")
    try:
        reports = merge(arguments.json)
        rewrite(arguments.page, reports, picture.name)
    except (OSError, ValueError) as failure:
        sys.exit(f"scripts/bench-report: {failure}")
    chart.draw(reports[0], picture)


if __name__ == "__main__":
    main()
