"""Rewrites the figures in the READMEs' tables of headlines, from the recorded runs.

usage: headlines.py README.md...

A headline is a table row that begins with a link to a lesson's section of docs/benchmarks.md. Its
last three cells come from that lesson's first case. The others are words, in any language.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

from bar_chart import three_digits
from bench_report import fastest, read_cases

HEADLINE = re.compile(
    r"^(?P<words>\| \[[^]]+\]\(docs/benchmarks\.md#(?P<lesson>[\w-]+)\).*\|)(?:[^|\n]*\|){3}$",
    re.MULTILINE,
)


def figures(runs: Path) -> str:
    case = read_cases(runs)[0]
    if case.vendor is None:
        sys.exit(f"{runs} has no peer for its first case, so its headline cannot be written")
    ms = fastest(case.ours)["ms"]
    card = case.device.removeprefix("NVIDIA ")
    return f" {three_digits(ms)} ms | **{case.vendor['ms'] / ms:.2f}x** | {card} |"


def with_headlines(text: str, runs: Path) -> str:
    return HEADLINE.sub(lambda row: row["words"] + figures(runs / f"{row['lesson']}.jsonl"), text)


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:]):
        text = with_headlines(page.read_text(encoding="utf-8"), page.parent / "docs/benchmarks")
        page.write_text(text, encoding="utf-8")
