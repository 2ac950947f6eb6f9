"""Runs each case of one file in the simulator. See cases.cuh.

usage: check_cases.py PROGRAM SOURCE [NAME...]
"""

import os
import re
import subprocess
import sys
from pathlib import Path

REPORT = re.compile(r"^(.*?):(\d+): (?:error: ([a-z-]+)|(warning)):", re.M)
MARK = re.compile(r"// MISTAKE(?: in (\w+))?: ([a-z-]+)")


def run(program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    has_two_devices = re.search("peer_|one_device", arguments[0])
    environment = os.environ | {"CUDASIM_DEVICES": "2" if has_two_devices else "1"}
    try:
        return subprocess.run(
            [program, *arguments],
            capture_output=True,
            text=True,
            timeout=int(os.environ.get("SECONDS_FOR_A_CASE", "30")),
            env=environment,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(arguments, 124, "", "it does not end")


def marks_and_pattern(lines: list[str], name: str) -> tuple[set[tuple[int, str]], str]:
    start = lines.index(f"void {name}() {{")
    end = lines.index("}", start)
    marks = set()
    for index, line in enumerate(lines):
        if (mark := MARK.search(line)) and (mark[1] == name if mark[1] else start < index < end):
            marks.add((index + 1, mark[2]))
    return marks, lines[start - 2].partition("// SAYS: ")[2]


def fault_of_mistake(program: str, source: Path, name: str) -> str | None:
    marks, pattern = marks_and_pattern(source.read_text().splitlines(), name)
    result = run(program, name)
    reports = {
        (Path(file).name, int(line), kind or warning)
        for file, line, kind, warning in REPORT.findall(result.stderr)
    }
    wanted = {(source.name, line, kind) for line, kind in marks}
    is_warning = all(kind == "warning" for _, kind in marks)
    errors = {report for report in reports if report[2] != "warning"}
    if not reports & wanted or errors - wanted or (result.returncode == 0) != is_warning:
        return f"wanted {sorted(marks)}, got exit {result.returncode}:\n{result.stderr}"
    if not re.search(pattern, re.sub(r"(?m)^ *\d+ \|.*|\S*\.cu\b", "", result.stderr)):
        return f"the explanation should match /{pattern}/:\n{result.stderr}"
    return None


def fault_of_right_program(program: str, name: str, recorded: str) -> str | None:
    result = run(program, name, "fixed")
    if result.returncode != 0 or re.search("error|warning", result.stderr):
        return f"the right program gets exit {result.returncode}:\n{result.stdout}{result.stderr}"
    expected = re.search(rf"(?ms)^== {name}\n.*?(?=^== |\Z)", recorded)
    if not expected or result.stdout != expected[0]:
        return f"it prints\n{result.stdout}but a GPU printed\n{expected and expected[0]}"
    return None


def main() -> int:
    program, source, chosen = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
    recorded = source.with_suffix(".out").read_text()
    cases = [
        case
        for case in re.findall(r"(RIGHT|WRONG)\((\w+)\)", source.read_text())
        if not chosen or case[1] in chosen
    ]
    failed = 0
    for form, name in cases:
        fault = fault_of_mistake(program, source, name) if form == "WRONG" else None
        if fault := fault or fault_of_right_program(program, name, recorded):
            print(f"FAIL {name}: {fault}")
            failed += 1
    print(f"{len(cases) - failed} of {len(cases)}")
    return 0 if cases and failed == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
