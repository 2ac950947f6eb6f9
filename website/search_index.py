"""Adds to the generator's search index, which has one entry for each section of a page."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import course
from page_checks import anchors
from rendering import CHINESE, Edition, Page

# Each row of their tables is something that a reader looks up.
LOOK_UP = ("glossary.md", "troubleshooting.md")
CUDA_NAME = re.compile(
    r"<code>(cuda[A-Z]\w+|atomic[A-Z]\w+|__\w+|(?:thread|block|grid)(?:Idx|Dim))"
)


def plain(html: str) -> str:
    return " ".join(re.sub(r"</?(?!code\b)\w[^>]*>", "", html).split())


def mentions(page: Page) -> Iterator[tuple[str, str, str]]:
    """The anchor, the title and the text of each row to look up, or of each CUDA name in prose."""
    ids, anchor = iter(anchors(page.original)), ""
    for node in page.blocks():
        if node.type == "heading":
            anchor = next(ids, anchor)
        elif node.type == "table" and page.original.name in LOOK_UP:
            for row in (row for body in node.children[1:] for row in body.children):
                title, *cells = (plain(page.html(cell)) for cell in row.children)
                yield anchor, re.sub("<.*?>", "", title), " · ".join(cells)
        elif node.type in ("paragraph", "table") and page.original.name not in LOOK_UP:
            html = page.html(node)
            yield from ((anchor, name, plain(html)) for name in CUDA_NAME.findall(html))


def entries(edition: Edition, sections: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A match in a title ranks first, so a name leads to the lesson that introduces it."""
    found: dict[str, dict[str, Any]] = {}
    paths = {section["location"].partition("#")[0]: section["path"] for section in sections}
    for original in course.lessons() + [page for page in course.manual() if page.name in LOOK_UP]:
        page = Page(original, edition)
        for anchor, title, text in mentions(page):
            entry = {"location": f"{page.address}#{anchor}", "title": title, "text": text}
            found.setdefault(
                title, entry | {"level": 2, "path": paths[str(page.address)], "tags": []}
            )
    return list(found.values())


def only_chinese(html: str) -> str:
    return "…".join(re.findall(f"{CHINESE}+", html))


def extend(site: Path, editions: list[Edition]) -> None:
    files = {e.language: site / course.language_root(e.language) / "search.json" for e in editions}
    indexes = {language: json.loads(file.read_text("utf-8")) for language, file in files.items()}
    for edition in editions:
        indexes[edition.language]["items"] += entries(edition, indexes[edition.language]["items"])
    # An English page answers a Chinese query too, without finding an English word twice.
    indexes[course.ENGLISH]["config"]["lang"].append("zh")
    for item in indexes["zh"]["items"]:
        title, text = only_chinese(item["title"]), only_chinese(item["text"])
        if title:
            changes = {"location": f"zh/{item['location']}", "title": title, "text": text}
            indexes[course.ENGLISH]["items"].append(item | changes)
    for language, file in files.items():
        file.write_text(json.dumps(indexes[language], ensure_ascii=False), "utf-8")
