"""Runs each lesson in the simulator, for the picture of its memory accesses."""

import shlex
import sys
from pathlib import Path, PurePosixPath

from page_blocks import BLOCK, ROOT, simulate


def picture_address(folder: Path) -> PurePosixPath:
    return PurePosixPath(folder.relative_to(ROOT)) / "picture.html"


def picture(lesson: Path, scratch: Path) -> bytes:
    """Of the first run that the page shows, so that the two agree, or else of the default run."""
    blocks = BLOCK.finditer(lesson.read_text("utf-8"))
    runs = [shlex.split(block["words"]) for block in blocks if block["kind"] == "simulator"]
    print(f"Drawing {lesson.parent.name}", file=sys.stderr)
    path = scratch / f"{lesson.parent.name}.html"
    simulate(runs[0] if runs else [lesson.parent.name], "--picture", str(path))
    return path.read_bytes().replace(f"{ROOT}/".encode(), b"")
