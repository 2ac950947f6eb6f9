"""Builds the website, once for each language, with Zensical. scripts/site runs this."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.path.insert(1, str(Path(__file__).resolve().parents[1] / "scripts/lib"))

import tomllib

import course
import page_files
import search_index
import slides
from broken_links import broken_links
from output_folder import OutputError, publish, written_before
from page_blocks import PageError
from page_checks import is_core
from pictures import picture, picture_address
from rendering import Edition, Page


def gather(language: str, pictures: set[Path]) -> Edition:
    edition = Edition(language)
    for path in course.lessons():
        lesson = Page(path, edition)
        page_files.add_markdown(lesson, page_files.lesson_buttons(lesson, pictures))
        if is_core(path.parent):
            slides.add(lesson)
    edition.linked |= {course.HOME, *course.manual()}
    while edition.linked:
        page = Page(edition.linked.pop(), edition)
        if page.address.with_suffix(".md") in edition.files:
            continue
        if page.original.suffix == ".md":
            page_files.add_markdown(page)
        else:
            page_files.add_source(page)
    return edition


def settings(edition: Edition) -> dict[str, Any]:
    def names(originals: list[Path]) -> list[str]:
        return [str(course.address(page).with_suffix(".md")) for page in originals]

    words = edition.words
    config = tomllib.loads((course.WEBSITE / "zensical.toml").read_text("utf-8"))
    config["site_name"] = words["title"]
    config["nav"] = [
        {words["home"]: "index.md"},
        {words["lessons"]: names(course.lessons())},
        {words["manual"]: names(course.manual())},
    ]
    config["theme"]["language"] = edition.language
    config["theme"]["palette"] = [
        {
            "media": f"(prefers-color-scheme: {this})",
            "scheme": scheme,
            "toggle": {"icon": icon, "name": words[other]},
        }
        for this, other, scheme, icon in [
            ("light", "dark", "default", "lucide/sun"),
            ("dark", "light", "slate", "lucide/moon"),
        ]
    ]
    return config


def generate(edition: Edition, project: Path, site: Path) -> None:
    for name, content in edition.files.items():
        (project / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        (project / "docs" / name).write_bytes(content)
    shutil.copytree(course.WEBSITE / "theme", project / "theme")
    (project / "mkdocs.yml").write_text(json.dumps(settings(edition), ensure_ascii=False), "utf-8")
    command = [sys.executable, "-m", "zensical", "build", "--strict"]
    run = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    if run.returncode:
        raise PageError(f"Zensical failed:\n{run.stdout}{run.stderr}")
    # These two need the site's full address, and this site may be served from any.
    unwanted = shutil.ignore_patterns("404.html", "sitemap.xml")
    folder = site / course.language_root(edition.language)
    shutil.copytree(project / "site", folder, ignore=unwanted, dirs_exist_ok=True)


def build(scratch: Path, with_pictures: bool) -> Path:
    site = scratch / "site"
    drawn = course.lessons() if with_pictures else []
    editions = [gather(language, {page.parent for page in drawn}) for language in course.WORDS]
    for edition in editions:
        generate(edition, scratch / edition.language, site)
    slides.copy_assets(site)
    search_index.extend(site, editions)
    for page in drawn:
        (site / picture_address(page.parent)).write_bytes(picture(page, scratch))
    if faults := broken_links(site):
        raise PageError("\n".join(faults))
    return site


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--pictures", action="store_true")
    arguments = parser.parse_args()
    output = arguments.output.resolve()
    try:
        written_before(output)
        with tempfile.TemporaryDirectory() as scratch:
            publish(build(Path(scratch), arguments.pictures), output)
    except (OutputError, PageError, OSError) as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, OutputError) else 1
    print(f"The site is in {output}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
