#!/usr/bin/env python3
"""Runs clang-tidy on every source file that the build compiles, CUDA included.

usage: tidy.py BUILD_FOLDER [FILE...]

clang does not take nvcc's flags, so this keeps only the include folders and macros of each command.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def preprocessor_flags(command: str, folder: Path) -> list[str]:
    flags: list[str] = []
    words = iter(shlex.split(command))
    for word in words:
        if word == "--options-file":
            flags += preprocessor_flags((folder / next(words)).read_text(), folder)
        elif word == "-isystem":
            flags += [word, next(words)]
        elif word.startswith("-isystem="):
            flags += word.split("=", 1)
        elif word.startswith(("-I", "-D", "-std=", "-march=")):
            flags.append(word)
    return flags


def cuda_flags(build: Path) -> list[str]:
    flags = ["-xcuda", "--cuda-device-only", "--cuda-gpu-arch=sm_90a", "-nocudalib", "-fgpu-rdc"]
    # Told no version, clang falls back on a way of launching that CUDA 9 replaced.
    flags += ["-Wno-unknown-cuda-version", "-Xclang", "-target-sdk-version=12.0"]
    for folder in (build / "settings/cuda-includes").read_text().splitlines():
        flags += ["-isystem", folder, "-isystem", f"{folder}/cccl"]
    return [*flags, "--cuda-path=" + (build / "settings/cuda-root").read_text().strip()]


def sources(file: Path) -> list[Path]:
    """The file itself, or those that CMake joined into it for a unity build."""
    if file.parent.name != "Unity":
        return [file.resolve()]
    return [Path(name).resolve() for name in re.findall(r'#include "(.*)"', file.read_text())]


def is_ours(file: Path, build: Path) -> bool:
    # The CUDA programs under tests/ make mistakes on purpose.
    planted = file.suffix == ".cu" and file.is_relative_to(ROOT / "tests")
    return file.is_relative_to(ROOT) and not file.is_relative_to(build) and not planted


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    chosen = {Path(name).resolve() for name in sys.argv[2:]}
    # conda-forge's clang would look for a standard library of its own.
    machine = subprocess.check_output(["c++", "-dumpmachine"], text=True).strip()
    host = ["--no-default-config", "--gcc-toolchain=/usr", "--sysroot=/", f"--target={machine}"]

    commands: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        for file in sources(Path(entry["file"])):
            if file in chosen or (not chosen and is_ours(file, build)):
                flags = preprocessor_flags(entry["command"], Path(entry["directory"]))
                flags += cuda_flags(build) if file.suffix == ".cu" else []
                commands[file] = ["clang-tidy", "--quiet", str(file), "--", *host, *flags]
    for file in chosen - commands.keys():
        print(f"{file} is not compiled by the build; name a file that includes it")

    def passes(command: list[str]) -> bool:
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode:
            print(run.stdout + run.stderr, flush=True)
        return run.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = sum(pool.map(passes, commands.values()))
    print(f"clang-tidy: {clean} of {len(commands)} files are clean")
    return 0 if commands and clean == len(commands) and chosen <= commands.keys() else 1


if __name__ == "__main__":
    sys.exit(main())
