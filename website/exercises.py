"""An exercise's task and hints, from the files that scripts/learn reads."""

import re
from html import escape
from pathlib import Path

from course import in_language
from rendering import CHINESE, Page, code_block, highlighted

OPENING_COMMENT = re.compile(r"\A(?://.*\n)*")


def paragraphs(path: Path) -> list[str]:
    text = path.read_text("utf-8")
    if path.suffix == ".cu":
        text = re.sub(r"^// ?", "", OPENING_COMMENT.findall(text)[0], flags=re.M)
    # A translation starts with notes, and a task's ends with the comments in the code.
    text = re.sub(r"\A(# .*\n)*|^TODO(?s:.*)", "", text, flags=re.MULTILINE)
    return re.split(r"\n\s*\n", text.strip("\n"))


def as_html(paragraph: str) -> str:
    """Plain text, in which indented lines and words between backquotes are code."""
    html = ""
    for index, part in enumerate(re.split(r"((?:^  .*\n?)+)", paragraph, flags=re.MULTILINE)):
        if index % 2:
            html += code_block(escape(re.sub(r"^  ", "", part, flags=re.MULTILINE)))
        elif part:
            joined = re.sub(f"(?<={CHINESE})\n(?={CHINESE})", "", escape(part))
            html += "<p>" + re.sub(r"`([^`]+)`", r"<code>\1</code>", joined) + "</p>"
    return html


def read(lesson: Page, name: str) -> list[str]:
    path = in_language(lesson.original.parent / "exercise" / name, lesson.edition.language)
    return [as_html(paragraph) for paragraph in paragraphs(path)] if path.exists() else []


def folded(summary: str, html: str) -> str:
    # An excerpt among the search results would give a hint away.
    return f"<details data-search-exclude><summary>{summary}</summary>{html}</details>\n"


def task_and_hints(lesson: Page) -> str:
    words = lesson.edition.words
    html = f'<div class="admonition task"><p class="admonition-title">{words["task"]}</p>'
    html += "".join(read(lesson, "exercise.cu")) + "</div>\n"
    source = (lesson.original.parent / "exercise/exercise.cu").read_text("utf-8")
    code = code_block(highlighted(OPENING_COMMENT.sub("", source).lstrip("\n"), "cuda"))
    html += folded(words["starter"], code)
    for number, hint in enumerate(read(lesson, "hints.txt"), 1):
        html += folded(words["hint"].format(number=number), hint)
    return html
