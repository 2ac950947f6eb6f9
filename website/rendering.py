"""Turns a page into HTML, with its links pointing into the site.

The generator's dialect of Markdown is not GitHub's: it reads nested lists, tables and <details>
differently. So pages are rendered here, by the CommonMark rules that GitHub follows.
"""

import hashlib
import json
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import merman
import pygments
from course import ENGLISH, WORDS, address, in_language, language_root
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from page_blocks import ROOT, PageError
from page_checks import LANGUAGE_SWITCH, anchors
from page_translations import language_of, original_of
from pygments.formatters import HtmlFormatter
from pygments.lexers import find_lexer_class_for_filename, get_lexer_by_name
from pygments.util import ClassNotFound

IMAGES = {".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp"}
CHINESE = "[\u3000-\u9fff\uff00-\uffef]"
DIAGRAM_STYLE = {
    "theme": "default",
    "look": "classic",
    "layout": "dagre",
    "fontFamily": "Arial, sans-serif",
    "themeVariables": {"fontFamily": "Arial, sans-serif"},
    # Boxes are sized with no font at hand, so their text is drawn smaller than it was measured.
    "themeCSS": ".noteText > tspan, .label p, .nodeLabel { font-size: 14px !important; }",
    "flowchart": {"wrappingWidth": 400, "minNodeWidth": 0, "nodeSpacing": 30},
    "sequence": {"mirrorActors": False, "noteMargin": 14},
}


@dataclass
class Edition:
    """The site in one language, as it is gathered."""

    language: str
    # What the generator is given, by the path in its folder of pages.
    files: dict[PurePosixPath, bytes] = field(default_factory=dict)
    # Files of the repository that something links to, and that so need a page.
    linked: set[Path] = field(default_factory=set)

    @property
    def words(self) -> dict[str, str]:
        return WORDS[self.language]


def highlighted(code: str, language: str) -> str:
    """Every line of the result closes its own tags, so it may be cut between lines."""
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return escape(code)
    return str(pygments.highlight(code, lexer, HtmlFormatter(nowrap=True)))


def language_of_source(name: str) -> str:
    lexer = find_lexer_class_for_filename(re.sub(r"\.h$", ".hpp", name))
    return str(lexer.aliases[0]) if lexer else "text"


def code_block(html: str) -> str:
    return f'<div class="highlight"><pre><code>{html}</code></pre></div>\n'


class Page:
    """One page in one language. `blocks` are its top-level paragraphs, tables, fences and so on."""

    def __init__(self, original: Path, edition: Edition) -> None:
        self.original, self.edition = original, edition
        self.address = address(original)
        self.path = in_language(original, edition.language) if original.is_file() else original
        self.markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
        self.markdown.renderer.rules.update(fence=self.fence, softbreak=self.softbreak)

    def blocks(self) -> list[SyntaxTreeNode]:
        tokens = self.markdown.parse(LANGUAGE_SWITCH.sub("", self.path.read_text("utf-8-sig")))
        for child in (child for token in tokens for child in token.children or []):
            if child.type == "link_open":
                child.attrs["href"] = self.link(child.attrs["href"])
            elif child.type == "image":
                child.attrs["src"] = self.link(child.attrs["src"])
            elif child.type == "code_inline" and re.fullmatch(r"-.{,20}", child.content):
                child.attrs["class"] = "flag"  # which must not break after its dashes
        nodes = SyntaxTreeNode(tokens).children
        return [node for node in nodes if not is_comment(node)]

    def html(self, *nodes: SyntaxTreeNode) -> str:
        tokens = [token for node in nodes for token in node.to_tokens()]
        return str(self.markdown.renderer.render(tokens, self.markdown.options, {}))

    def url(self, place: PurePosixPath, language: str = "") -> str:
        """Relative, so that the site works under any path."""
        here = "/" / language_root(self.edition.language) / self.address.parent
        there = "/" / language_root(language or self.edition.language) / place
        return quote(posixpath.relpath(there, here))

    def url_of(self, target: Path) -> str:
        if target.suffix in IMAGES:
            place = PurePosixPath(target.relative_to(ROOT))
            self.edition.files[place] = target.read_bytes()
            return self.url(place)
        self.edition.linked.add(original_of(target))
        return self.url(address(original_of(target)), language_of(target))

    def link(self, href: str) -> str:
        parts = urlsplit(href)
        if parts.scheme or parts.netloc:
            return href
        target = (self.path.parent / unquote(parts.path)).resolve() if parts.path else self.path
        if not (target.exists() and target.is_relative_to(ROOT)):
            raise PageError(f"{self.path.relative_to(ROOT)}: broken link: {unquote(href)}")
        anchor = unquote(parts.fragment)
        if language_of(target) and target.suffix == ".md":
            # A heading has its English anchor in every language.
            english = zip(anchors(target), anchors(original_of(target)), strict=False)
            anchor = dict(english).get(anchor, anchor)
        return self.url_of(target) + (f"#{quote(anchor)}" if anchor else "")

    def fence(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        code, language = tokens[index].content, tokens[index].info.strip()
        if language != "mermaid":
            return code_block(highlighted(code, language))
        place = PurePosixPath(f"diagrams/{hashlib.sha256(code.encode()).hexdigest()[:12]}.svg")
        if place not in self.edition.files:
            self.edition.files[place] = self.drawn(code).encode()
        return f'<p><img src="{self.url(place)}" alt="{self.edition.words["diagram"]}"></p>\n'

    def drawn(self, diagram: str) -> str:
        options = json.dumps({"site_config": DIAGRAM_STYLE})
        try:
            svg = str(merman.Merman().render_svg(diagram, options))
        except merman.MermanError as error:
            raise PageError(f"{self.path.relative_to(ROOT)}: bad diagram: {error}") from error
        # With a width of 100%, an image has no size of its own.
        width = re.findall(r'viewBox="\S+ \S+ (\S+)', svg)[0]
        return svg.replace('width="100%"', f'width="{width}"', 1)

    @staticmethod
    def softbreak(tokens: Sequence[Token], index: int, *_: Any) -> str:
        """Chinese has no spaces, so the end of a line must not put one into a word."""
        before = "".join(token.content for token in tokens[:index])[-1:]
        after = "".join(token.content for token in tokens[index:])[:1]
        return "" if re.fullmatch(CHINESE * 2, before + after) else "\n"

    def notice(self) -> str:
        if self.edition.language == ENGLISH:
            return ""
        return self.edition.words["untranslated" if self.path == self.original else "translated"]


def is_comment(node: SyntaxTreeNode) -> bool:
    return node.type == "html_block" and bool(re.fullmatch(r"<!--[^>]*-->\s*", node.content))


def source_of(node: SyntaxTreeNode) -> str:
    """The Markdown of a heading or a paragraph."""
    return str(node.children[0].content)
