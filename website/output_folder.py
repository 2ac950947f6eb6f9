"""Puts the finished site into the user's folder, and touches no file that it did not write."""

import json
import shutil
from pathlib import Path

MANIFEST = ".site-files.json"


class OutputError(Exception):
    pass


def written_before(output: Path) -> set[str]:
    manifest = output / MANIFEST
    if manifest.is_file():
        return set(json.loads(manifest.read_text("utf-8")))
    if output.exists() and not output.is_dir():
        raise OutputError(f"{output} is not a folder.")
    if output.exists() and any(output.iterdir()):
        raise OutputError(
            f"{output} holds files that scripts/site did not write. Name a new folder."
        )
    return set()


def publish(site: Path, output: Path) -> None:
    old = written_before(output)
    new = {str(path.relative_to(site)) for path in site.rglob("*") if path.is_file()}
    for name in old | new:
        path = output / name
        inside = path.resolve() == path and path.is_relative_to(output)
        if not inside or (name not in old and path.exists()):
            raise OutputError(f"{path} is in the way, and scripts/site did not write it.")

    # Both lists until the end, so that a run that is cut short can be repeated.
    output.mkdir(parents=True, exist_ok=True)
    (output / MANIFEST).write_text(json.dumps(sorted(old | new)), "utf-8")
    for name in old - new:
        (output / name).unlink(missing_ok=True)
        for folder in (output / parent for parent in Path(name).parents):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
    for name in new:
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(site / name, output / name)
    (output / MANIFEST).write_text(json.dumps(sorted(new)), "utf-8")
