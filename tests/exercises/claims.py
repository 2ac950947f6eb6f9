#!/usr/bin/env python3
"""Makes the edits that a lesson's page describes, and checks what it says that the reader will see.

usage: claims.py claims/LESSON.txt
"""

import sys
from pathlib import Path

import edits
from edited_lesson import run_edited, unprinted


def main() -> int:
    file = Path(sys.argv[1])
    claims = edits.parse(file.read_text())
    if not claims or not all(claim.expected for claim in claims):
        sys.exit(f"{file} needs entries, and each must say what is printed")
    surprises = 0
    for claim in claims:
        printed = run_edited(file.stem, claim)
        missing = unprinted(claim.expected, printed)
        print(f"{claim.title}: {'not printed: ' + str(missing) if missing else 'as stated'}")
        if missing:
            print(printed)
            surprises += 1
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
