"""Fills in the fenced blocks of a page that a comment ties to a source file or to a run."""

import os
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KINDS = "listing|excerpt|simulator|findings|recorded"
BLOCK = re.compile(
    rf"^(?P<head><!-- (?P<kind>{KINDS}): (?P<words>[^\n]*?) -->\n+```\w*\n)(?P<body>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)
TIE = re.compile(rf"^<!-- ({KINDS}):", re.MULTILINE)


class PageError(Exception):
    pass


def definitions(source: str) -> list[str]:
    """Splits formatted C++ at its top level. Each piece keeps the comment above it."""
    pieces: list[str] = []
    piece = ""
    depth = 0
    for line in source.splitlines(keepends=True):
        code = re.sub(r'"(\\.|[^"\\])*"|\'.\'|//.*', "", line).strip()
        if depth == 0 and (not line.strip() or re.match(r"#|namespace\b.*\{|\}$", code)):
            piece = ""
            continue
        piece += line
        depth += code.count("{") - code.count("}")
        if depth == 0 and code.endswith((";", "}")):
            pieces.append(piece)
            piece = ""
    return pieces


def listing(path: Path, names: list[str]) -> str:
    pieces = definitions(path.read_text(encoding="utf-8"))
    chosen: list[str] = []
    for name in names:
        # The name must come before the body, and before any initialiser.
        defines = re.compile(rf"(template <.*?>\s)?[^{{=]*?\b{re.escape(name)}\s*[({{=\[:]", re.S)
        found = [piece for piece in pieces if defines.match(re.sub(r"//.*\n", "", piece))]
        if not found:
            raise PageError(f"{path.name} does not define {name}")
        with_body = [piece for piece in found if "{" in piece]
        chosen.append((with_body or found)[0])
    return "\n".join(chosen)


def excerpt(path: Path, body: str) -> str:
    def unindented(text: str) -> str:
        return "\n" + "\n".join(line.strip() for line in text.strip().splitlines()) + "\n"

    if not body.strip():
        raise PageError(f"an excerpt of {path.name} is empty")
    rest = unindented(path.read_text(encoding="utf-8"))
    for part in re.split(r"^ *(?://|#) \.\.\.$", body, flags=re.MULTILINE):
        if not part.strip():
            continue
        _, found, after = rest.partition(unindented(part))
        if not found:
            raise PageError(f"{path.name} does not have these lines:\n{part}")
        rest = "\n" + after
    return body


def simulate(words: list[str], *flags: str) -> "subprocess.CompletedProcess[str]":
    """As in a shell, leading words such as CUDASIM_DEVICES=2 set the environment."""
    environment, arguments = dict(os.environ), list(words)
    while arguments and re.match(r"\w+=", arguments[0]):
        name, _, value = arguments.pop(0).partition("=")
        environment[name] = value
    command = [str(ROOT / "scripts/run"), "--sim", *flags, *arguments]
    run = subprocess.run(
        command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False
    )
    # Exit 1 with a table is a lesson that shows a mistake on purpose.
    if run.returncode not in (0, 1) or not run.stdout:
        raise PageError(f"{shlex.join(words)} exited {run.returncode}:\n{run.stderr}")
    return run


def findings(words: list[str]) -> str:
    messages = simulate(words).stderr.replace(f"{ROOT}/", "")
    # Whatever comes before the first finding or listing is the build's.
    first = re.search(r"^(.*:\d+: error: |watch |trace of )", messages, re.MULTILINE)
    if not first:
        raise PageError(f"{shlex.join(words)} has no finding")
    return messages[first.start() :]


def filled(page: Path, text: str, run_simulator: bool) -> str:
    def fill(block: re.Match[str]) -> str:
        kind, words, body = block["kind"], shlex.split(block["words"]), block["body"]
        if kind == "listing":
            body = listing(page.parent / words[0], words[1:])
        elif kind == "excerpt":
            body = excerpt(page.parent / words[0], body)
        elif run_simulator and kind != "recorded":  # a GPU's output is pasted
            output = findings(words) if kind == "findings" else simulate(words).stdout
            body = output.strip("\n") + "\n"
        return f"{block['head']}{body}```"

    result, blocks = BLOCK.subn(fill, text)
    if blocks != len(TIE.findall(text)):
        raise PageError("a comment that ties a block to its source has no fenced block after it")
    return result
