#!/usr/bin/env python3
"""Tests that the READMEs' headlines are those of the recorded runs."""

import re
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts/lib"))

from headlines import HEADLINE, with_headlines  # noqa: E402

READMES = [(ROOT / name).read_text(encoding="utf-8") for name in ("README.md", "README.zh.md")]
RUNS = ROOT / "docs/benchmarks"


class Headlines(unittest.TestCase):
    def test_they_are_up_to_date(self):
        for text in READMES:
            self.assertEqual(text, with_headlines(text, RUNS), "run scripts/bench --render")

    def test_both_languages_have_the_same_rows(self):
        english, chinese = ([row["lesson"] for row in HEADLINE.finditer(text)] for text in READMES)
        self.assertTrue(english)
        self.assertEqual(english, chinese)

    def test_a_stale_figure_is_replaced_by_that_of_the_benchmarks_page(self):
        section = (ROOT / "docs/benchmarks.md").read_text(encoding="utf-8").split("## 26-sort")[1]
        ratio = re.search(r"\*\*[\d.]+x\*\*", section)[0]
        words = "| [26](docs/benchmarks.md#26-sort) | Sorting | CUB |"
        row = with_headlines(f"{words} 1 ms | **99x** | T4 |", RUNS)
        self.assertRegex(row, rf"^{re.escape(words)} [\d.]+ ms \| {re.escape(ratio)} \| H.* \|$")


if __name__ == "__main__":
    unittest.main()
