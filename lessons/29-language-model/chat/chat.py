"""Chats with a Llama-shaped model through lesson 29's kernels, on a GPU or in the simulator."""

from __future__ import annotations

import argparse
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import quality
from engine import DEFAULT_MODEL, USUAL_CONTEXT, Engine, Model, fail, positive

VARIANTS = "best best-int8 plain fused graph overlapped persistent tuned int8 tuned-int8".split()
# What a model writes is shown as text alone: a terminal would obey its control characters.
WITHOUT_CONTROLS = {
    code: None for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"
}


def as_text(argument: str) -> str:
    """Python keeps bytes that are not UTF-8 in a form that no tokenizer takes."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def parse_arguments() -> argparse.Namespace:
    name = os.environ.get("CHAT_COMMAND", "scripts/chat")
    parser = argparse.ArgumentParser(prog=name, description=__doc__)
    add = parser.add_argument
    add("prompt", nargs="*", type=as_text, help="one question; or each line of stdin is a turn")
    add("--model", default=DEFAULT_MODEL, help="a name on the hub, or a folder (%(default)s)")
    where = parser.add_mutually_exclusive_group()
    for mode, meaning in (("gpu", "on the GPU"), ("sim", "in the simulator")):
        where.add_argument(
            f"--{mode}", dest="mode", action="store_const", const=mode, help=f"run {meaning}"
        )
    add("--variant", default="best", choices=VARIANTS, metavar="NAME", help="%(choices)s (best)")
    add("--system", type=as_text, help="a system prompt, in place of the model's own")
    add("--tokens", type=positive, default=512, help="the longest answer (512)")
    add("--context", type=positive, help=f"the longest conversation ({USUAL_CONTEXT} tokens)")
    add("--temperature", default="0", help="0 always takes the likeliest token (0)")
    add("--top-p", metavar="P", help="draw from the likeliest tokens that add up to this (1)")
    add("--seed", default="1", help="for a temperature above 0 (1)")
    add("--quality", type=Path, metavar="FILE", help="compare 8- and 16-bit weights on its start")
    return parser.parse_intermixed_args()


def encode(tokenizer: Any, messages: list[dict[str, str]]) -> list[int]:
    """The conversation so far. A model that was not trained to chat just continues the text."""
    if not tokenizer.chat_template:
        return list(tokenizer.encode("".join(message["content"] for message in messages)))
    try:
        text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    except Exception as error:  # A template is a program, and can raise anything.
        fail(f"the model's chat template refuses this conversation: {error}")
    return list(tokenizer.encode(text, add_special_tokens=False))


def stop_tokens(model: Model, tokenizer: Any) -> set[int]:
    stops = [tokenizer.eos_token_id]
    for file in (model.folder / "config.json", model.folder / "generation_config.json"):
        try:
            listed = json.loads(file.read_bytes()).get("eos_token_id") if file.exists() else None
        except (OSError, ValueError, AttributeError) as error:
            fail(f"{file} cannot be read as a JSON object: {error}")
        stops += listed if isinstance(listed, list) else [listed]
    return {stop for stop in stops if type(stop) is int and 0 <= stop < model.vocabulary}


class Printer:
    """Turns tokens into text as they come.

    A character may be spread over several tokens, and a token's spacing may depend on the one
    before. So each new piece is decoded together with the last.
    """

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.last: list[int] = []
        self.waiting: list[int] = []
        self.text = ""

    def add(self, token: int) -> None:
        self.waiting.append(token)
        piece = self._waiting_text()
        if piece and not piece.endswith("\ufffd"):
            self._show(piece)

    def finish(self) -> str:
        self._show(self._waiting_text())
        print(flush=True)
        return self.text

    def _waiting_text(self) -> str:
        before, after = (
            self.tokenizer.decode(
                tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
            )
            for tokens in (self.last, self.last + self.waiting)
        )
        return str(after[len(before) :])

    def _show(self, piece: str) -> None:
        print(piece.translate(WITHOUT_CONTROLS), end="", flush=True)
        self.text += piece
        self.last, self.waiting = self.waiting, []


def answer(engine: Engine, tokenizer: Any, prompt: list[int], most: int, stops: set[int]) -> str:
    """Prints the answer as it comes, and returns it."""
    printer = Printer(tokenizer)
    asked, times = time.perf_counter(), []
    for token in engine.write(prompt, most, stops):
        times.append(time.perf_counter())
        if token not in stops:
            printer.add(token)
    text = printer.finish()
    speed = f"the first after {times[0] - asked:.3g} s"
    if len(times) > 1:
        speed += f", then {(len(times) - 1) / (times[-1] - times[0]):,.1f} a second"
    cut = "" if token in stops else "; cut short by --tokens or --context"
    print(f"[{len(times) - (token in stops)} tokens; {speed}{cut}]", file=sys.stderr)
    return text


def questions(words: list[str]) -> Iterator[str]:
    if words:
        yield " ".join(words)
        return
    while True:
        if sys.stdin.isatty():
            print("> ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.buffer.readline()
        if not line:
            return
        if line.strip():
            yield line.decode("utf-8-sig", errors="replace").rstrip("\r\n")


def chat(model: Model, tokenizer: Any, capacity: int, arguments: argparse.Namespace) -> None:
    stops = stop_tokens(model, tokenizer)
    messages = [{"role": "system", "content": arguments.system}] if arguments.system else []
    with ExitStack() as stack:
        engine = None
        for question in questions(arguments.prompt):
            messages.append({"role": "user", "content": question})
            prompt = encode(tokenizer, messages)
            if not 0 < len(prompt) < capacity:
                problem = (
                    f"the prompt is {len(prompt):,} tokens, and must be from 1 to {capacity - 1:,}."
                    f" --context sets the limit, up to this model's {model.longest_text:,}"
                )
                if arguments.prompt or not sys.stdin.isatty():
                    fail(problem)
                print(f"That line is left out: {problem}", file=sys.stderr)
                messages.pop()
                continue
            engine = engine or stack.enter_context(Engine(model, arguments.variant, capacity))
            most = min(arguments.tokens, capacity - len(prompt))
            text = answer(engine, tokenizer, prompt, most, stops)
            messages.append({"role": "assistant", "content": text})


def main() -> None:
    arguments = parse_arguments()
    flags = [f"--temperature={arguments.temperature}", f"--seed={arguments.seed}"]
    if arguments.top_p:
        flags.append(f"--top-p={arguments.top_p}")
    if arguments.quality and arguments.temperature != "0":
        fail("--quality compares the likeliest tokens, so it takes no --temperature")
    model = Model(arguments.model, arguments.mode, *flags)
    capacity = arguments.context or min(USUAL_CONTEXT, model.longest_text)
    if capacity > model.longest_text:
        fail(f"--context is too long: this model takes {model.longest_text:,} tokens")
    tokenizer = model.tokenizer()
    if not arguments.quality:
        return chat(model, tokenizer, capacity, arguments)
    try:
        text = tokenizer.encode(arguments.quality.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError) as error:
        fail(f"{arguments.quality} cannot be read as UTF-8 text: {error}")
    text = text[: min(capacity, arguments.tokens + 1)]
    if len(text) < 2:
        fail(f"{arguments.quality} is too short: it takes two tokens to make a prediction")
    quality.compare(model, text)


if __name__ == "__main__":
    # Where PyTorch is installed, transformers would spend seconds importing it for nothing.
    sys.modules["torch"] = None  # type: ignore[assignment]
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as in: scripts/chat ... | head -1
        os._exit(141)
