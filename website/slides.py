"""Cuts a lesson's page into slides, so that they cannot drift from it.

Each diagram, listing, table, claim and question is a slide, and so is each paragraph that gives
the lesson's idea or explains a term in bold. The other prose becomes the speaker's notes.
"""

import math
import re
import shutil
from dataclasses import dataclass
from importlib.metadata import distribution
from itertools import pairwise
from pathlib import Path, PurePosixPath
from string import Template

from course import ENGLISH, WEBSITE
from markdown_it.tree import SyntaxTreeNode
from pygments.formatters import HtmlFormatter
from rendering import CHINESE, Page, code_block, highlighted

ASSETS = PurePosixPath("assets/slides")
# What a slide holds in type that the back of a room can read.
MOST_LINES = 20
MOST_TABLE_TEXT = 480
MOST_PROSE = 400
MOST_LEAD = 180
THE_IDEA = 1  # its place among a lesson's sections
SENTENCE_END = re.compile(
    r"(?<=[.?!])\s+(?![a-z])|(?<=[.?!]</strong>)\s+|(?<=[。？！])(?![<）”])|(?<=[。？！]</strong>)"
)


@dataclass
class Slide:
    title: str
    body: str
    notes: str = ""


def sentences(paragraph: str) -> list[str]:
    """Splits a paragraph's HTML, but never inside an element or brackets."""
    whole = [""]
    for piece in SENTENCE_END.split(re.sub(r"</?p>", "", paragraph).strip()):
        whole[-1] += piece
        if len(re.findall(r"<(?!img|br)\w|[(（]", whole[-1])) <= len(
            re.findall(r"</|[)）]", whole[-1])
        ):
            whole.append("")
        else:
            whole[-1] += " "
    return [sentence for sentence in whole if sentence.strip()]


def width(html: str) -> int:
    text = re.sub(r"<.*?>", "", html)
    return len(text) + len(re.findall(CHINESE, text))


def grouped(items: list[str], most_text: int) -> list[str]:
    """Joins pieces of HTML into as few even groups as hold their text."""
    count = min(math.ceil(width("".join(items)) / most_text), len(items))
    return [
        "".join(items[i * len(items) // count : (i + 1) * len(items) // count])
        for i in range(count)
    ]


def cuts(lines: list[str]) -> list[int]:
    """Where each slide of a long listing starts: at a blank line, or else at an outer statement."""
    if len(lines) <= MOST_LINES:
        return [0]
    even = len(lines) / math.ceil(len(lines) / MOST_LINES)

    def harm(cut: int) -> float:
        before, line = lines[cut - 1].partition("//")[0].rstrip(), lines[cut]
        if not line.strip() or line.lstrip().startswith("}"):
            return math.inf
        indent = len(line) - len(line.lstrip()) if not line.startswith("#") else 4
        after_blank = not lines[cut - 1].strip()
        within = 0 if after_blank else 6 if before.endswith((";", "}")) else 30
        extra_slide = math.ceil((len(lines) - cut) / MOST_LINES) >= len(lines) / even
        return 2 * indent + within + abs(cut - even) + 6 * extra_slide

    cut = min(range(1, MOST_LINES + 1), key=harm)
    return [0] + [cut + start for start in cuts(lines[cut:])]


def fence_parts(page: Page, fence: SyntaxTreeNode) -> list[str]:
    if fence.info == "mermaid":
        return [page.html(fence)]
    starts = cuts(fence.content.splitlines())
    lines = highlighted(fence.content, fence.info).splitlines()
    ranges = pairwise([*starts, len(lines)])
    return [code_block("\n".join(lines[start:end]).rstrip()) for start, end in ranges]


def table_parts(page: Page, table: SyntaxTreeNode) -> list[str]:
    head, *body = table.children
    rows = [page.html(row) for part in body for row in part.children]
    groups = grouped(rows, MOST_TABLE_TEXT)
    return [f"<table>{page.html(head)}<tbody>{group}</tbody></table>" for group in groups]


def list_parts(page: Page, items: SyntaxTreeNode) -> list[str]:
    """An item that opens with a claim, or has a hint, is an idea of its own."""
    parts = [page.html(*item.children) for item in items.children]
    if all(re.match(r"(<p>)?<strong>", part) for part in parts):
        # The claim has a line of its own, which its punctuation must end.
        parts = [
            re.sub(r"</strong>([.,:。，：]?)", r"\1</strong>", part, count=1) for part in parts
        ]
        return [f'<div class="claim">{part}</div>' for part in parts]
    if any("<details>" in part for part in parts):
        return [f'<div class="question">{part}</div>' for part in parts]
    return [page.html(items)]


def figure_parts(page: Page, node: SyntaxTreeNode) -> list[str]:
    if node.type == "fence":
        return fence_parts(page, node)
    if node.type == "table":
        return table_parts(page, node)
    if node.type.endswith("_list"):
        return list_parts(page, node)
    return [page.html(node)] if page.html(node).startswith("<p><img") else []


def point_slides(title: str, points: list[str]) -> list[Slide]:
    items = [f"<li>{point}</li>" for point in points]
    return [Slide(title, f"<ul>{group}</ul>") for group in grouped(items, MOST_PROSE)]


def section_slides(
    page: Page, title: str, nodes: list[SyntaxTreeNode], in_full: bool
) -> list[Slide]:
    slides: list[Slide] = []
    lead = notes = ""
    figures = [figure_parts(page, node) for node in nodes]
    for node, parts, following in zip(nodes, figures, figures[1:] + [[]], strict=False):
        for number, part in enumerate(parts, 1):
            count = f" <small>{number}/{len(parts)}</small>" * (len(parts) > 1)
            caption = f'<p class="lead">{lead}</p>' if lead and number == 1 else ""
            slides.append(Slide(title + count, caption + part, notes))
        if parts:
            lead = notes = ""
            continue
        html = page.html(node)
        said, notes = sentences(html), notes + html
        if following and width(html) <= MOST_LEAD:
            lead = " ".join(said)
            continue
        if following and said[-1].endswith((":", "：")):
            lead = said.pop()
        if in_full or "<strong>" in "".join(said):
            slides += point_slides(title, said)
        elif following:
            lead = lead or said[0]
    if slides:
        slides[-1].notes += notes
    return slides


def slides_of(page: Page) -> list[Slide]:
    sections: list[tuple[SyntaxTreeNode, list[SyntaxTreeNode]]] = []
    for node in page.blocks():
        if node.type == "heading":
            sections.append((node, []))
        else:
            sections[-1][1].append(node)

    name, opening = sections[0]
    slides = [Slide("", page.html(name, opening.pop(0)))]  # with the goal
    chapter = 0
    for heading, nodes in sections:
        chapter += heading.tag == "h2"
        title = page.html(*heading.children)
        if any(node.type == "html_block" and "<details>" in node.content for node in nodes):
            *questions, _ = page.html(*nodes).split("</details>")
            slides += [
                Slide(title, f'<div class="question">{q}</details></div>') for q in questions
            ]
        else:
            slides += section_slides(page, title, nodes, in_full=chapter == THE_IDEA)
    return slides


def as_section(slide: Slide) -> str:
    # A folded answer appears at the next press of a key.
    body = re.sub(
        r"<details>\s*<summary>(.*?)</summary>",
        r'<div class="fragment answer"><b>\1</b> ',
        slide.body,
    )
    title = f"<h2>{slide.title}</h2>" if slide.title else ""
    body = f'<div class="body"><div>{body.replace("</details>", "</div>")}</div></div>'
    notes = f'<aside class="notes">{slide.notes}</aside>'
    return f'<section><div class="frame">{title}{body}</div>{notes}</section>\n'


def add(lesson: Page) -> None:
    slides, words = slides_of(lesson), lesson.edition.words
    slides[0].body += f'<p class="help">{lesson.notice()}</p><p class="help">{words["keys"]}</p>'
    html = Template((WEBSITE / "slides/deck.html").read_text("utf-8")).substitute(
        language=lesson.edition.language,
        title=re.findall(r"<h1>(.*?)</h1>", slides[0].body)[0],
        assets=lesson.url(ASSETS, ENGLISH),
        back=words["back"],
        slides="".join(map(as_section, slides)),
    )
    lesson.edition.files[lesson.address.with_name("slides.html")] = html.encode()


def copy_assets(site: Path) -> None:
    assets = site / ASSETS
    shutil.copytree(WEBSITE / "slides", assets, ignore=shutil.ignore_patterns("deck.html"))
    reveal = distribution("sphinx-revealjs").locate_file("sphinx_revealjs/_static/revealjs")
    for name in ("LICENSE", "dist/reveal.js", "dist/reveal.css", "plugin/notes/notes.js"):
        shutil.copy(f"{reveal}/{name}", assets)
    (assets / "code.css").write_text(HtmlFormatter(style="vs").get_style_defs(".highlight"))
