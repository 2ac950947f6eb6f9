#!/usr/bin/env python3
"""Tests that scripts/pages passes a sound page, and names each kind of fault."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
SOURCE = "// Twice x.\nint twice(int x) {\n  int y = x;\n  y += x;\n  return y;\n}\n"
# Stands in for scripts/run, so that nothing is compiled.
RUN = """#!/bin/sh
echo "Building" >&2
echo "ran $* on ${DEVICES:-1}"
[ "$3" != --bug ] || { echo "$PWD/first.cu:3: error: race" >&2; exit 1; }
"""
PAGE = """# 01 First

**Goal:** be checked.

```text
## a diagram, and not a section
```

## The idea

See [below](#run-it).

## The code

<!-- listing: first.cu twice -->
```cuda
// Twice x.
int twice(int x) {
  int y = x;
  y += x;
  return y;
}
```

<!-- excerpt: first.cu -->
```cuda
int y = x;
// ...
return y;
```

## Run it

<!-- simulator: DEVICES=2 first -->
```text
ran --sim first on 2
```

<!-- findings: first --bug -->
```text
first.cu:3: error: race
```

<!-- recorded: first -->
```text
first on a GPU: 2 ms
```

## What to notice

## Common mistakes

| Mistake | What you see |

## Things to try

## Questions

One? <details><summary>Answer</summary>Yes.</details>
Two? <details><summary>Answer</summary>No.</details>
Three? <details><summary>Answer</summary>Both.</details>

Next: [02 Second](../02-second/README.md).
"""
FAULTS = [
    ("# 01 First", "# First", 'begin with "# 01 Title"'),
    ("**Goal:**", "Aim:", "**Goal:**"),
    ("```text\n## a diagram, and not a section\n```", "", "needs a diagram"),
    ("## What to notice\n", "", "its sections must be"),
    ("## What to notice", "## Notes", "its sections must be"),
    ("## What to notice\n\n## Common mistakes", "## Common mistakes\n\n## What to notice", "are ["),
    ("## Things to try", "## Things to try\n\n## Exercise", "its sections must be"),
    ("## Questions\n", "", "its sections must be"),
    ("Both.", "", "needs 3 questions"),
    ("<details><summary>Answer</summary>No.</details>", "No.", "needs 3 questions"),
    ("| What you see |", "| Result |", "need the table"),
    ("[02 Second]", "[02 Other]", 'end with "Next: [02 Second]'),
    ("(#run-it)", "(#nowhere)", "broken link: #nowhere"),
    ("(#run-it)", "(#a-diagram-and-not-a-section)", "broken link"),
    ("(#run-it)", "(gone.cu)", "broken link: gone.cu"),
    ("  y += x;\n", "", "out of date"),
    ("first.cu twice", "first.cu thrice", "does not define thrice"),
    ("// ...\n", "", "does not have these lines"),
    ("DEVICES=2 first", "first", "out of date"),
    ("error: race", "error: barrier", "out of date"),
    ("first --bug", "first", "has no finding"),
    ("## Run it", "## Run it\n\n<!-- listing: first.cu twice -->", "no fenced block"),
]


class Checkout(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.root)
        shutil.copytree(SCRIPTS, self.root / "scripts")
        (self.root / "scripts/run").write_text(RUN)
        self.page = self.root / "lessons/01-first/README.md"
        self.page.parent.mkdir(parents=True)
        self.page.with_name("first.cu").write_text(SOURCE)
        (self.root / "lessons/02-second").mkdir()
        (self.root / "lessons/02-second/README.md").write_text("# 02 Second\n")

    def pages(self, text: str, *flags: str) -> tuple[int, str]:
        self.page.write_text(text)
        command = [str(self.root / "scripts/pages"), *flags, "README.md"]
        run = subprocess.run(
            command, cwd=self.page.parent, capture_output=True, text=True, check=False
        )
        return run.returncode, run.stderr


class Pages(Checkout):
    def test_a_sound_page_passes(self) -> None:
        self.assertEqual(self.pages(PAGE, "--check"), (0, ""))

    def test_each_fault_is_named(self) -> None:
        for right, wrong, message in FAULTS:
            with self.subTest(right=right, wrong=wrong):
                self.assertEqual(PAGE.count(right), 1)
                code, said = self.pages(PAGE.replace(right, wrong), "--check")
                self.assertEqual(code, 1)
                self.assertIn(message, said)
                self.assertEqual(self.page.read_text(), PAGE.replace(right, wrong))

    def test_an_exercise_needs_its_section(self) -> None:
        self.page.with_name("exercise").mkdir()
        self.assertIn("'Exercise']", self.pages(PAGE, "--check")[1])

    def test_stale_blocks_are_filled_in(self) -> None:
        stale = PAGE.replace("  y += x;\n", "").replace("on 2", "").replace("race", "")
        self.assertEqual(self.pages(stale), (0, ""))
        self.assertEqual(self.page.read_text(), PAGE)


class Translations(Checkout):
    def setUp(self) -> None:
        super().setUp()
        self.english = PAGE.replace("**Goal", "English | [简体中文](README.zh.md)\n\n**Goal")
        self.chinese = self.page.with_name("README.zh.md")
        switch = "[English](README.md) | 简体中文（由模型翻译）\n\n**目标"
        self.chinese.write_text(PAGE.replace("**Goal", switch).replace("ran --sim", ""))
        self.page.write_text(self.english)
        self.assertEqual(self.run_pages("--translated", self.chinese), (0, ""))

    def run_pages(self, *arguments) -> tuple[int, str]:
        command = [self.root / "scripts/pages", *arguments]
        run = subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=False)
        return run.returncode, run.stderr

    def test_a_new_listing_reaches_the_translation_and_leaves_it_current(self) -> None:
        self.assertIn("ran --sim first on 2", self.chinese.read_text())
        self.page.with_name("first.cu").write_text(SOURCE.replace("y += x", "y *= 2"))
        self.assertEqual(self.pages(self.english.replace("2 ms", "1 ms")), (0, ""))
        self.assertIn("on a GPU: 1 ms", self.chinese.read_text())
        self.assertIn("y *= 2", self.chinese.read_text())
        self.assertEqual(self.run_pages("--check", self.chinese), (0, ""))

    def test_rewrapping_leaves_it_current(self) -> None:
        self.assertEqual(self.pages(self.english.replace("be checked", "be\nchecked")), (0, ""))

    def test_new_wording_fails_until_it_is_declared_translated(self) -> None:
        changed = self.english.replace("be checked", "be read")
        for flags in (["--check"], [], ["--check"]):
            code, said = self.pages(changed, *flags)
            self.assertEqual(code, 1)
            self.assertIn("README.md has changed", said)
            self.assertIn("scripts/pages --translated README.zh.md", said)
        self.assertEqual(self.run_pages("--translated")[0], 2)
        self.assertEqual(self.run_pages("--translated", self.chinese), (0, ""))
        self.assertEqual(self.pages(changed, "--check"), (0, ""))

    def test_each_fault_is_named(self) -> None:
        sound = self.chinese.read_text()
        for right, wrong, message in [
            ("（由模型翻译）", "", "model-translated"),
            ("（由模型翻译）", "<!-- 由模型翻译 -->", "model-translated"),
            ("<!-- translated from", "<!-- from", "no stamp"),
            ("<!-- excerpt: first.cu -->", "", "tied blocks must be"),
            ("return y;\n```", "return x;\n```", "out of date"),
            ("## What to notice", "### 要点", "a heading for each"),
            (":** be", "：**检查", "**目标：** is not bold"),
            ("See ", "见**“下文”** ", "is not bold"),
            ("(#run-it)", "(#运行)", "broken link"),
        ]:
            with self.subTest(wrong=wrong):
                self.chinese.write_text(sound.replace(right, wrong))
                code, said = self.pages(self.english, "--check")
                self.assertEqual(code, 1)
                self.assertIn(message, said)

    def test_a_translation_needs_its_original(self) -> None:
        self.page.unlink()
        self.assertIn("README.md, is gone", self.run_pages("--check")[1])

    def test_tasks_and_hints_are_tied_by_their_wording(self) -> None:
        folder = self.root / "lessons/02-second/exercise"
        folder.mkdir()
        task, hints = folder / "task.zh.txt", folder / "hints.zh.txt"
        (folder / "exercise.cu").write_text("// Add.\nint x;  // TODO: add.\n")
        (folder / "hints.txt").write_text("Use +.\n")
        for path in (task, hints):
            path.write_text("# 由模型翻译\n加法\n")
        self.assertEqual(self.run_pages("--translated", task, hints), (0, ""))
        (folder / "exercise.cu").write_text("// Add.\nlong x;  // TODO: add.\n")
        self.assertNotIn(".zh.txt", self.run_pages("--check")[1])
        (folder / "exercise.cu").write_text("// Add.\nlong x;  // TODO: subtract.\n")
        (folder / "hints.txt").write_text("Use -.\n")
        said = self.run_pages("--check")[1]
        self.assertIn("task.zh.txt: exercise.cu has changed", said)
        self.assertIn("hints.zh.txt: hints.txt has changed", said)


if __name__ == "__main__":
    unittest.main()
