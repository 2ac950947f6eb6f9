"""Writes what the generator makes a page of: for Markdown, for a source file, and for a folder."""

import json
from html import escape
from pathlib import Path, PurePosixPath
from typing import Any

import exercises
from course import ENGLISH, WORDS
from page_blocks import ROOT
from page_checks import anchors, is_core
from pictures import picture_address
from rendering import Page, code_block, highlighted, language_of_source, source_of


def add(page: Page, body: str, **meta: Any) -> None:
    meta["languages"] = [
        {"code": language, "name": words["language"], "url": page.url(page.address, language)}
        for language, words in WORDS.items()
        if language != page.edition.language
    ]
    text = f"---\n{json.dumps(meta, ensure_ascii=False)}\n---\n\n{body}"
    page.edition.files[page.address.with_suffix(".md")] = text.encode()


def lesson_buttons(lesson: Page, pictures: set[Path]) -> str:
    words, folder = lesson.edition.words, lesson.original.parent
    program = folder / f"{folder.name[3:].replace('-', '_')}.cu"
    links = {}
    if program.exists():
        links[words["source"]] = lesson.url_of(program)
    if folder in pictures:
        links[words["picture"]] = lesson.url(picture_address(folder), ENGLISH)
    if is_core(folder):
        links[words["slides"]] = "slides.html"
    buttons = "".join(
        f'<a class="md-button" href="{url}">{name}</a>' for name, url in links.items()
    )
    return f'<p class="buttons" data-search-exclude>{buttons}</p>\n'


def add_markdown(page: Page, under_title: str = "") -> None:
    blocks, ids = page.blocks(), iter(anchors(page.original))
    parts = []
    for node in blocks:
        if node.type != "heading" or not node.markup.startswith("#"):
            parts.append(page.html(node))
            continue
        # Headings stay Markdown, since the generator makes its table of contents from them.
        anchor = next(ids, "").replace("_", r"\_")
        parts.append(f"\n{node.markup} {source_of(node)} {{ #{anchor} }}\n\n")
    if page.notice():
        under_title = f'<p class="notice" data-search-exclude>{page.notice()}</p>\n{under_title}'
    parts.insert(1, under_title)
    if (page.original.parent / "exercise").is_dir():
        # The exercise is a lesson's last section, and only the link to the next may follow it.
        leads_on = blocks[-1].type == "paragraph" and 'href="../' in parts[-1]
        parts.insert(len(parts) - leads_on, exercises.task_and_hints(page))
    add(page, "".join(parts))


def add_source(page: Page) -> None:
    path = page.original
    html = folder_listing(page) if path.is_dir() else file_listing(page)
    name = str(path.relative_to(ROOT))
    # The theme prints `listing` as it is, which spares the generator from parsing it.
    listing = f"<h1>{escape(name)}</h1>\n{html}"
    add(page, "", title=path.name, listing=listing, hide=["toc"], search={"exclude": True})


def folder_listing(page: Page) -> str:
    items = [
        f'<li><a href="{page.url_of(path)}">{escape(path.name)}{"/" * path.is_dir()}</a></li>'
        for path in sorted(page.original.iterdir())
        if not path.name.startswith((".", "__")) and not path.is_symlink()
    ]
    return f"<ul>{''.join(items)}</ul>"


def file_listing(page: Page) -> str:
    content, raw = page.original.read_bytes(), PurePosixPath(page.address).with_suffix("")
    page.edition.files[raw] = content
    download = page.edition.words["download"]
    html = f'<p><a href="{page.url(raw)}" download>{download}</a></p>'
    if b"\0" in content:
        return html
    code = highlighted(content.decode(errors="replace"), language_of_source(page.original.name))
    lines = enumerate(code.removesuffix("\n").split("\n"), 1)
    return html + code_block(
        "".join(f'<span class="line" id="L{n}">{line}\n</span>' for n, line in lines)
    )
