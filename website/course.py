"""Which pages the course has, in what order, and where each file goes on the site."""

import re
import tomllib
from pathlib import Path, PurePosixPath

from page_blocks import ROOT
from page_checks import LESSON, LINK
from page_translations import language_of, translation_of

WEBSITE = Path(__file__).resolve().parent
WORDS: dict[str, dict[str, str]] = tomllib.loads((WEBSITE / "words.toml").read_text("utf-8"))
ENGLISH = "en"
HOME = ROOT / "README.md"


def originals(pattern: str) -> list[Path]:
    return sorted(page for page in ROOT.glob(pattern) if not language_of(page))


def lessons() -> list[Path]:
    return originals(f"lessons/{LESSON}/README.md")


def manual() -> list[Path]:
    """In the order of the README's table of pages, and then whatever that leaves out."""
    rows = "\n".join(re.findall(r"^\|.*", HOME.read_text("utf-8"), re.MULTILINE))
    listed = [ROOT / path for path, _ in LINK.findall(rows)]
    docs = originals("docs/**/*.md")
    return [page for page in dict.fromkeys(listed + docs) if page in docs] + originals(
        "CHANGELOG.md"
    )


def in_language(original: Path, language: str) -> Path:
    translation = translation_of(original, language)
    return translation if translation.exists() else original


def language_root(language: str) -> PurePosixPath:
    return PurePosixPath("" if language == ENGLISH else language)


def address(original: Path) -> PurePosixPath:
    """Where a page, a source file or a folder is shown, from the root of its language."""
    if original.is_dir() and (original / "README.md").exists():
        original /= "README.md"
    # Neither the generator nor GitHub Pages publishes a name that starts with a dot.
    path = PurePosixPath(*(part.lstrip(".") for part in original.relative_to(ROOT).parts))
    if path.name == "README.md":
        return path.with_name("index.html")
    if path.suffix == ".md":
        return path.with_suffix(".html")
    return "source" / (
        path / "index.html" if original.is_dir() else path.with_name(f"{path.name}.html")
    )
