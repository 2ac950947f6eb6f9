"""Finds the links of a finished site that lead nowhere, and what it would load from elsewhere."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

import lxml.html


def broken_links(site: Path) -> list[str]:
    files = {str(path) for path in site.rglob("*") if path.is_file()}
    ids, references = {}, set()
    for page in (name for name in files if name.endswith(".html")):
        document = lxml.html.document_fromstring(Path(page).read_text("utf-8"))
        ids[page] = set(document.xpath("//@id", smart_strings=False))
        references |= {(page, element.tag, link) for element, _, link, _ in document.iterlinks()}

    def fault(page: str, tag: str, link: str) -> str:
        url = urlsplit(link)
        if url.scheme or url.netloc:
            return "" if tag == "a" or url.scheme == "data" else "loads from another host"
        target = os.path.join(os.path.dirname(page), unquote(url.path)) if url.path else page
        target = os.path.normpath(target)
        if target not in files:
            target = os.path.join(target, "index.html")
        if target not in files:
            return "broken link"
        if url.fragment and unquote(url.fragment) not in ids.get(target, ()):
            return "broken anchor"
        return ""

    return [
        f"{os.path.relpath(page, site)}: {found}: {link}"
        for page, tag, link in sorted(references)
        if (found := fault(page, tag, link))
    ]
