"""Finds what is wrong with a page: a broken link, or a lesson that is not shaped like the rest."""

import re
from pathlib import Path

LINK = re.compile(r"\]\((?!\w+:)([^)\s#]*)(?:#([^)\s]*))?\)")
CODE = re.compile(r"^```.*?^```$|`[^`\n]*`", re.MULTILINE | re.DOTALL)
FENCED = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
LESSON = "[0-9][0-9]-*"
SECTIONS = ["The idea", "The code", "Run it", "What to notice", "Common mistakes", "Things to try"]
MISTAKES_TABLE = "| Mistake | What you see |"
# The line under a title that leads to the page's translations, or back to its original.
LANGUAGE_SWITCH = re.compile(r"^(English \| \[|\[English\]\().*\n\n", re.MULTILINE)
# The first lessons have slides and questions.
CORE_LESSONS = 6
QUESTIONS = 3


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> list[str]:
    """One for each heading, in order, as GitHub names them."""
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    names = [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]
    repeats = [names[:index].count(name) for index, name in enumerate(names)]
    return [f"{name}-{repeat}" if repeat else name for name, repeat in zip(names, repeats)]


def is_core(folder: Path) -> bool:
    return int(folder.name[:2]) <= CORE_LESSONS


def broken_links(page: Path, text: str) -> list[str]:
    broken = []
    for path, anchor in LINK.findall(CODE.sub("", text)):
        target = page.parent / path if path else page
        if not target.exists():
            broken.append(path)
        elif anchor and target.suffix == ".md" and anchor not in anchors(target):
            broken.append(f"{path}#{anchor}")
    return broken


def broken_bold(text: str) -> list[str]:
    """Markdown ignores a ** between punctuation and a letter, as it often stands in Chinese."""
    spans = re.finditer(r"\*\*(.+?)\*\*", CODE.sub("`", text), re.DOTALL)
    return [
        span[0]
        for span in spans
        if re.match(r"\w\*\*\W", span.string[max(span.start() - 1, 0) :])
        or re.match(r"\W\*\*\w", span.string[span.end() - 3 :])
    ]


def next_line(folder: Path) -> str:
    """The link that ends a lesson's page. The last lesson has none."""
    later = [page for page in folder.parent.glob(f"{LESSON}/README.md") if page.parent > folder]
    if not later:
        return ""
    title = prose(min(later)).partition("\n")[0].removeprefix("# ")
    return f"Next: [{title}](../{min(later).parent.name}/README.md)."


def shape_faults(page: Path, text: str) -> list[str]:
    page = page.resolve()
    if not page.match(f"lessons/{LESSON}/README.md"):
        return []
    faults = []
    number = page.parent.name[:2]
    if not re.match(rf"# {number} .+\n\n\*\*Goal:\*\* ", LANGUAGE_SWITCH.sub("", text)):
        faults.append(f'it must begin with "# {number} Title", and then "**Goal:**"')
    if not re.search(r"^(```|!\[)", text.partition("\n## ")[0], re.MULTILINE):
        faults.append("it needs a diagram before its first section")

    found = re.findall(r"^## (.*)", FENCED.sub("", text), re.MULTILINE)
    asks = is_core(page.parent) or "Questions" in found
    wanted = SECTIONS + ["Questions"] * asks + ["Exercise"] * (page.parent / "exercise").exists()
    if found != wanted:
        faults.append(f"its sections must be {wanted}, but are {found}")
    questions = text.partition("\n## Questions\n")[2].partition("\n## ")[0]
    if asks and len(re.findall(r"</summary>\s*(?!</details>)\S", questions)) != QUESTIONS:
        faults.append(f"it needs {QUESTIONS} questions, each with its answer in <details>")
    if MISTAKES_TABLE not in text.splitlines():
        faults.append(f'its common mistakes need the table "{MISTAKES_TABLE}"')
    ending = next_line(page.parent)
    if not text.rstrip().endswith(ending):
        faults.append(f'it must end with "{ending}"')
    return faults
