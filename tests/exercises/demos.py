#!/usr/bin/env python3
"""Makes one live demo's edit from docs/teaching.md, and checks what the class will see.

usage: demos.py LESSON
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import edits

ROOT = Path(__file__).resolve().parents[2]


def main() -> int:
    lesson = sys.argv[1]
    guide = (ROOT / "docs/teaching.md").read_text()
    section = guide.split(f"\n### Demo {lesson[:2]}")[1].split("\n#")[0]
    command, diff, output = re.findall(r"```\w+\n(.*?)\n```", section, re.DOTALL)[:3]
    name = f"lessons/{lesson}/{lesson[3:].replace('-', '_')}.cu"
    source = (ROOT / name).read_text()
    if f"//   {command}\n" not in source:
        sys.exit(f"{name} does not begin with the guide's command: {command}")

    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(ROOT / "lessons" / lesson, Path(copy, "lessons", lesson))
        Path(copy, "common").symlink_to(ROOT / "common")
        Path(copy, name).write_text(edits.parse(f"== {lesson}\n{diff}")[0].applied_to(source))
        run = subprocess.run(
            [ROOT / "scripts/run", "--sim", Path(copy, name)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
    print(run.stdout)
    parts = [part.strip() for line in output.splitlines() for part in line.split("...")]
    missing = [part for part in parts if part not in run.stdout]
    if run.returncode != 1 or missing:
        sys.exit(f"The exit code is {run.returncode}, and must be 1. Not printed: {missing}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
