#!/usr/bin/env python3
"""Makes one live demo's edit from docs/teaching.md, and checks what the class will see.

usage: demos.py LESSON
"""

import re
import sys

import edits
from edited_lesson import ROOT, main_file, run_edited, unprinted


def main() -> int:
    lesson = sys.argv[1]
    guide = (ROOT / "docs/teaching.md").read_text()
    section = guide.split(f"\n### Demo {lesson[:2]}")[1].split("\n#")[0]
    command, diff, output = re.findall(r"```\w+\n(.*?)\n```", section, re.DOTALL)[:3]
    if f"//   {command}\n" not in main_file(lesson).read_text():
        sys.exit(f"{main_file(lesson)} does not begin with the guide's command: {command}")

    printed = run_edited(lesson, edits.parse(f"== {lesson}\n{diff}")[0])
    print(printed)
    if missing := unprinted([*output.splitlines(), "exit code 1"], printed):
        sys.exit(f"Not printed: {missing}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
