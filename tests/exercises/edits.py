"""Reads edits to a program, and what each must cause.

== What the mistake is
$ the program's arguments, if it takes any
- text to replace, which must occur exactly once
+ what replaces it: any number of lines, or none
> text that the output must contain
"""

from dataclasses import dataclass, field


@dataclass
class Mistake:
    title: str
    arguments: list[str] = field(default_factory=list)
    edits: list[tuple[str, list[str]]] = field(default_factory=list)
    expected: list[str] = field(default_factory=list)

    def applied_to(self, source: str) -> str:
        for old, new in self.edits:
            if source.count(old) != 1:
                raise ValueError(f"{self.title}: {old!r} occurs {source.count(old)} times")
            source = source.replace(old, "\n".join(new))
        return source


def parse(text: str) -> list[Mistake]:
    mistakes: list[Mistake] = []
    for line in filter(None, text.splitlines()):
        mark, _, rest = line.partition(" ")
        if mark == "==":
            mistakes.append(Mistake(rest))
        elif mark == "$":
            mistakes[-1].arguments = rest.split()
        elif mark == "-":
            mistakes[-1].edits.append((rest, []))
        elif mark == "+":
            mistakes[-1].edits[-1][1].append(rest)
        elif mark == ">":
            mistakes[-1].expected.append(rest)
        else:
            raise ValueError(f"a line must begin with ==, $, -, + or >: {line}")
    return mistakes
