"""Ties a translation to its original, by a stamp that names the wording it was made from."""

import hashlib
import re
import shlex
from pathlib import Path

from page_blocks import BLOCK, PageError
from page_checks import prose

# For each language, the words by which a translation tells its reader that a model made it.
MARKS = {"zh": "由模型翻译"}
STAMP = re.compile(r"^(?:<!--|#) translated from \S+ at (?P<digest>\w+)(?: -->)?\n?", re.MULTILINE)
# What scripts/bench writes into a page.
RESULTS = re.compile(r"^<!-- (?P<name>\w+)\b[^\n]* -->$.*?^<!-- /(?P=name) -->$", re.M | re.S)


def language_of(path: Path) -> str:
    """The language of NAME.zh.md is zh. An original has none."""
    language = Path(path.stem).suffix.removeprefix(".")
    return language if language in MARKS else ""


def original_of(path: Path) -> Path:
    if not language_of(path):
        return path
    name = Path(path.stem).stem + path.suffix
    return path.with_name("exercise.cu" if name == "task.txt" else name)


def translation_of(original: Path, language: str) -> Path:
    named = original.with_name("task.txt") if original.name == "exercise.cu" else original
    return named.with_suffix(f".{language}{named.suffix}")


def digest(original: Path) -> str:
    """Covers what a translator works from: not code, generated blocks, or where lines break."""
    text = original.read_text(encoding="utf-8")
    if original.suffix == ".cu":
        text = "\n".join(re.findall(r"//(.*)", text))
    wording = RESULTS.sub("", BLOCK.sub(r"\g<head>", text))
    paragraphs = [" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", wording)]
    return hashlib.sha256("\n".join(filter(None, paragraphs)).encode()).hexdigest()[:12]


def stamped(translation: Path, text: str) -> str:
    original = original_of(translation)
    stamp = f"translated from {original.name} at {digest(original)}"
    body = STAMP.sub("", text).rstrip("\n")
    return (
        f"{body}\n\n<!-- {stamp} -->\n" if translation.suffix == ".md" else f"# {stamp}\n{body}\n"
    )


def with_blocks_of(original: Path, text: str) -> str:
    """Copies the original's tied blocks, so that the two pages cannot show different code."""

    def ties(page: str) -> list[str]:
        return [f"{block['kind']}: {block['words']}" for block in BLOCK.finditer(page)]

    english = original.read_text(encoding="utf-8")
    if ties(text) != ties(english):
        raise PageError(f"its tied blocks must be {original.name}'s, in order: {ties(english)}")
    blocks = BLOCK.finditer(english)
    return BLOCK.sub(lambda _: next(blocks)[0], text)


def heading_levels(page: Path) -> list[str]:
    return re.findall(r"^#+ ", prose(page), re.MULTILINE)


def translation_faults(translation: Path, text: str) -> list[str]:
    original = original_of(translation)
    name = shlex.quote(str(translation))
    mend = f"run scripts/pages --translated {name}"
    faults = []
    mark = MARKS[language_of(translation)]
    if mark not in re.sub(r"<!--.*?-->", "", text, flags=re.DOTALL):
        faults.append(f'it must say that it is model-translated, with the words "{mark}"')
    if original.suffix == ".md" and heading_levels(translation) != heading_levels(original):
        faults.append(f"it must have a heading for each of {original.name}'s, and no more")
    stamp = STAMP.search(text)
    if not stamp:
        faults.append(f"it has no stamp. Once it says what {original.name} says, {mend}")
    elif stamp["digest"] != digest(original):
        since = f"$(git log -1 --format=%h -S{stamp['digest']} -- {name})"
        faults.append(
            f"{original.name} has changed since it was translated. To see how, run\n"
            f"  git diff {since} -- {shlex.quote(str(original))}\n"
            f"Make the same change in the translation, and then {mend}"
        )
    return faults
