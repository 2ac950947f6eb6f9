"""Rewrites the results on the benchmarks page, and its plots, from the recorded runs.

usage: bench_report.py docs/benchmarks.md

The folder of the same name holds LESSON.jsonl: what the lesson printed for its [bench] cases.
"""

from __future__ import annotations

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bar_chart import Bar, bar_chart, three_digits

MARK = "<!-- scripts/bench writes everything below this line. -->\n"
UNITS = {"tflop_per_s": "TFLOP/s", "gb_per_s": "GB/s", "ms": "ms (shorter is better)"}
# The two lessons that compute the same FP32 product, from the simplest kernel to the fastest.
CLIMB = ("06-matmul", "24-fast-fp32")

Row = dict[str, Any]


@dataclass
class Case:
    """One table of one run: rows that did the same work."""

    device: str
    options: dict[str, Any]
    section: str
    ours: list[Row]
    vendor: Row | None

    @property
    def label(self) -> str:
        shown = {key: value for key, value in self.options.items() if key != "seed" and value}
        words = [key if value is True else f"{key} {value}" for key, value in shown.items()]
        return ", ".join(words) + (f" ({self.section})" if self.section else "")

    @property
    def measure(self) -> str:
        return next(key for key in UNITS if all(row[key] for row in self.ours))

    @property
    def shape(self) -> list[int | None]:
        return [self.options.get(key) for key in "mnk"]


def is_lossy(row: Row) -> bool:
    return "lossy" in row.get("note", "")


def fastest(rows: list[Row]) -> Row:
    return min(rows, key=lambda row: (is_lossy(row), row["ms"]))


def read_cases(path: Path) -> list[Case]:
    cases = []
    for line in path.read_text(encoding="utf-8").splitlines():
        run = json.loads(line)
        if run["simulated"] or any(row["status"] == "fail" for row in run["variants"]):
            sys.exit(f"{path} holds a run that failed or was simulated")
        timed = [row for row in run["variants"] if row["ms"]]
        for section in dict.fromkeys(row.get("section", "") for row in timed):
            rows = [row for row in timed if row.get("section", "") == section]
            ours = [row for row in rows if not row["vendor"]]
            vendors = [row for row in rows if row["vendor"]]
            if ours:
                vendor = fastest(vendors) if vendors else None
                cases.append(Case(run["device"], run["options"], section, ours, vendor))
    return cases


def plot(title: str, case: Case) -> str:
    key = case.measure
    bars = [
        Bar(row["name"] + (" (lossy)" if is_lossy(row) else ""), row[key], is_lossy(row))
        for row in case.ours
    ]
    line = Bar(case.vendor["name"], case.vendor[key]) if case.vendor else None
    return bar_chart(f"{title}: {UNITS[key]}", f"{case.label}; {case.device}", bars, line)


def table(cases: list[Case]) -> str:
    headings = ["Case", "Fastest variant", "ms", "Rate"]
    if any(case.vendor for case in cases):
        headings += ["Vendor", "Vendor ms", "Ratio"]
    lines = [headings, ["---"] * len(headings)]
    for case in cases:
        best, key = fastest(case.ours), case.measure
        rate = "" if key == "ms" else f"{three_digits(best[key])} {UNITS[key]}"
        cells = [case.label, best["name"], three_digits(best["ms"]), rate, "", "", ""]
        if case.vendor:
            ms = case.vendor["ms"]
            cells[4:] = [case.vendor["name"], three_digits(ms), f"**{ms / best['ms']:.2f}x**"]
        lines.append(cells[: len(headings)])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def climb(results: dict[str, list[Case]]) -> Case | None:
    """Both lessons' variants at the first shape that they share, on one kind of card."""
    for first in results.get(CLIMB[0], []):
        for second in results.get(CLIMB[1], []):
            if first.shape == second.shape and first.device == second.device:
                rows = first.ours + [row for row in second.ours if not is_lossy(row)]
                shape = dict(zip("mnk", first.shape))
                return Case(first.device, shape, "", rows, second.vendor)
    return None


def main() -> None:
    page = Path(sys.argv[1])
    folder = page.with_suffix("")
    results = {path.stem: read_cases(path) for path in sorted(folder.glob("*.jsonl"))}
    text = page.read_text(encoding="utf-8").partition(MARK)[0] + MARK

    def picture(name: str, title: str, case: Case) -> str:
        (folder / f"{name}.svg").write_text(plot(title, case), encoding="utf-8")
        return f"![{title}, variant by variant]({folder.name}/{name}.svg)\n"

    if whole_climb := climb(results):
        text += "\n## The whole climb\n\n" + picture("climb", "FP32 matrix product", whole_climb)
    for lesson, cases in results.items():
        if cases:
            devices = " and ".join(dict.fromkeys(case.device for case in cases))
            text += f"\n## {lesson}\n\n{picture(lesson, lesson, cases[0])}\n"
            text += f"On {devices}.\n\n{table(cases)}"
    page.write_text(text, encoding="utf-8")
    print(f"Wrote {page}", file=sys.stderr)


if __name__ == "__main__":
    main()
