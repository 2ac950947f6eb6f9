"""Finds a model, and runs it in the lesson's program, which serve.cuh describes."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from array import array
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

# transformers is here for its tokenizers alone, and would say at length that PyTorch is missing.
os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
RUN = Path(__file__).resolve().parents[3] / "scripts" / "run"
USUAL_CONTEXT = 4096


def fail(message: str) -> NoReturn:
    print(f"chat: {message}", file=sys.stderr)
    sys.exit(2)


def download(name: str, patterns: list[str], show_progress: bool = False) -> Path:
    from huggingface_hub import snapshot_download, utils

    (utils.enable_progress_bars if show_progress else utils.disable_progress_bars)()
    try:
        return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns=["*/*"]))
    except Exception as error:  # The client passes on the errors of whatever it uses for HTTP.
        fail(f'"{name}" is not a folder, and could not be downloaded: {error}')


class Model:
    """A model's folder. The weights are fetched only once the lesson has accepted its config."""

    def __init__(self, name: str, mode: str | None, *flags: str) -> None:
        """`mode` is "gpu", "sim", or None to let scripts/run choose. `flags` are the lesson's."""
        self.name, self.mode, self.flags = name, mode, flags
        self.is_local = os.path.isdir(name)
        if not self.is_local and (os.path.exists(name) or name.startswith((".", "/", "~"))):
            fail(f'"{name}" is not a folder. Name the one that holds config.json')
        small_files = ["*.json", "*.jinja", "*.model", "merges.txt"]
        self.folder = Path(name) if self.is_local else download(name, small_files)
        described = subprocess.run(
            self.command("--describe"),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        if described.returncode != 0:
            sys.exit(described.returncode)
        self.mode, vocabulary, longest_text = described.stdout.split()
        self.vocabulary, self.longest_text = int(vocabulary), int(longest_text)

    def command(self, *flags: str) -> list[str]:
        """Builds the lesson if need be, and runs it on this model."""
        where = [f"--{self.mode}"] if self.mode else []
        return [str(RUN), *where, "language-model", f"--model={self.folder}", *self.flags, *flags]

    def fetch_weights(self) -> None:
        if not self.is_local:
            self.folder = download(self.name, ["*.json", "model*.safetensors"], sys.stderr.isatty())

    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        try:
            tokenizer = AutoTokenizer.from_pretrained(self.folder, trust_remote_code=False)
        except Exception as error:  # A damaged tokenizer.json gives a bare Exception.
            fail(f"{self.folder} has no tokenizer that can be read: {error}")
        # Without the vocabulary's file, transformers makes a tokenizer that drops all text.
        if len(tokenizer) <= len(tokenizer.added_tokens_decoder):
            fail(f"{self.folder} has no tokenizer.json, or other file with a vocabulary")
        return tokenizer


class Engine:
    """The running program."""

    def __init__(self, model: Model, variant: str, capacity: int) -> None:
        model.fetch_weights()
        self.vocabulary = model.vocabulary
        flags = ("--serve", variant, "--tokens", str(capacity))
        self.process = subprocess.Popen(
            model.command(*flags), stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.replies = self.process.stdin, self.process.stdout
        self._read_line()

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type:
            self.process.kill()
        self.process.communicate()
        if self.process.returncode != 0 and not error_type:
            sys.exit(self.process.returncode)  # The simulator found a mistake.

    def write(self, text: Sequence[int], most: int, stops: Collection[int] = ()) -> Iterator[int]:
        """The tokens that the model puts after these, as they come. The last may be a stop."""
        self._send("text", len(text), *text, "stop", len(stops), *stops, "write", most)
        for _ in range(most):
            yield (token := int(self._read_line()))
            if token in stops:
                return

    def predict(self, text: Sequence[int]) -> tuple[int, Sequence[float]]:
        """The token after these, and the logits that it was chosen by."""
        (token,) = self.write(text, 1)
        self._send("logits")
        return token, array("f", self.replies.read(4 * self.vocabulary))

    def _send(self, *words: object) -> None:
        self.requests.write(" ".join(map(str, words)).encode() + b"\n")
        self.requests.flush()

    def _read_line(self) -> bytes:
        line: bytes = self.replies.readline()
        if not line:  # The program has said why on stderr.
            sys.exit(self.process.wait() or 1)
        return line


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f'"{text}" is not a positive whole number')
    return int(text)
