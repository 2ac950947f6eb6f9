"""Tests scripts/site on a small course, which has a stand-in for the simulator."""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COURSE = {
    "README.md": "# Home\n\n| Page |\n|---|\n| [Zebra](docs/zebra.md) |\n",
    "docs/zebra.md": "# Zebra\n\n## Black and white\n",
    "docs/zebra.zh.md": "# 斑马\n\n## 黑与白\n\n共享\n内存，见[上文](#黑与白)。\n",
    "docs/aardvark.md": "# Aardvark\n\n[Stripes](zebra.md#black-and-white)\n\n"
    "## What `__shared__` means\n\n[Here](#what-__shared__-means)\n",
    "lessons/31-new/README.md": "# 31 New\n\n[Line](new.cu#L2)\n\n## Exercise\n\nDo it.\n",
    "lessons/31-new/new.cu": "// </code><script>\n__global__ void k() {}\n",
    "lessons/31-new/exercise/exercise.cu": "// Keep i <n> small.\nint first;\n",
    "lessons/31-new/exercise/hints.txt": "First.\n\nUse `k<<<1, 1>>>`.\n",
    "scripts/run": '#!/bin/sh\necho "<p>$4 in $PWD/new.cu" >"$3"\necho ran\n',
}


class Build(unittest.TestCase):
    def setUp(self):
        self.caller = Path(tempfile.mkdtemp(prefix="site test ")).resolve()
        self.addCleanup(shutil.rmtree, self.caller)
        self.root, self.site = self.caller / "the course", self.caller / "my site"
        for folder in ("scripts", "website"):
            shutil.copytree(ROOT / folder, self.root / folder)
        for name, text in COURSE.items():
            self.write(self.root / name, text)

    def write(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def build(self, *flags):
        command = [self.root / "scripts/site", *(flags or ["--output", "my site"])]
        run = subprocess.run(command, cwd=self.caller, capture_output=True, text=True, check=False)
        return run.returncode, run.stderr

    def read(self, name):
        return (self.site / name).read_text()

    def test_pages_are_found_ordered_and_linked(self):
        self.assertEqual(self.build(), (0, "Drawing 31-new\n"))
        following = [
            re.findall(r'rel="next" href="(.*?)"', self.read(page))[0].rpartition("../")[2]
            for page in ("index.html", "lessons/31-new/index.html", "docs/zebra.html")
        ]
        self.assertRegex(" ".join(following), r"31-new/index.html .*zebra.html .*aardvark.html")

        lesson = self.read("lessons/31-new/index.html")
        self.assertIn('href="picture.html"', lesson)
        self.assertEqual(self.read("lessons/31-new/picture.html"), "<p>31-new in new.cu\n")
        self.assertIn("Keep i &lt;n&gt; small.", lesson)
        self.assertRegex(lesson, r"start from</summary>.*first")
        self.assertIn("Hint 2</summary><p>Use <code>k&lt;&lt;&lt;1, 1&gt;&gt;&gt;</code>", lesson)
        self.assertIn("&lt;script&gt;", self.read("source/lessons/31-new/new.cu.html"))

        self.assertIn(
            '共享内存，见<a href="zebra.html#black-and-white">', self.read("zh/docs/zebra.html")
        )
        self.assertIn("由模型翻译", self.read("zh/docs/zebra.html"))
        self.assertIn("尚无中文译文", self.read("zh/docs/aardvark.html"))

    def test_a_second_build_removes_only_its_own_files(self):
        self.assertEqual(self.build()[0], 0)
        mine = [self.site / name for name in ("CNAME", "docs/notes.txt", "docs/new.html")]
        for path in mine:
            self.write(path, "mine")
        (self.root / "docs/aardvark.md").unlink()
        self.assertEqual(self.build()[0], 0)
        self.assertFalse((self.site / "docs/aardvark.html").exists())

        self.write(self.root / "docs/new.md", "# New\n")
        code, said = self.build()
        self.assertEqual(code, 2)
        self.assertIn("docs/new.html is in the way", said)
        self.assertEqual([path.read_text() for path in mine], ["mine"] * 3)

    def test_a_folder_of_other_files_is_refused(self):
        self.write(self.site / "index.html", "mine")
        for output in ("my site", "my site/index.html", ".", "the course"):
            with self.subTest(output=output):
                code, said = self.build("--output", output)
                self.assertEqual(code, 2)
                self.assertRegex(said, "did not write|is not a folder")
        self.assertEqual([path.read_text() for path in self.site.iterdir()], ["mine"])

    def test_bad_usage_is_refused(self):
        for flags in (["--output"], ["--output", ""], ["--output", "--no-pictures"], ["--outptu"]):
            with self.subTest(flags=flags):
                self.assertEqual(self.build(*flags)[0], 2)

    def test_each_fault_stops_the_build(self):
        (self.caller / "outside.txt").write_text("private")
        for text, messages in [
            ("[a](gone.md)", ["aardvark.md: broken link: gone.md"]),
            ("[a](../../outside.txt)", ["aardvark.md: broken link"]),
            ("```mermaid\nflowchat LR\n```", ["aardvark.md: bad diagram"]),
            (
                '[a](zebra.md#red) ![b](https://example.invalid/b.png) <a href="gone.html">c</a>',
                ["broken anchor: zebra.html#red", "another host", "broken link: gone.html"],
            ),
        ]:
            with self.subTest(text=text):
                self.write(self.root / "docs/aardvark.md", f"# Aardvark\n\n{text}\n")
                code, said = self.build()
                self.assertEqual(code, 1)
                for message in messages:
                    self.assertIn(message, said)
                self.assertFalse(self.site.exists())
