# mypy: ignore-errors
"""Holds lesson 29, in the simulator, to the transformers library. It downloads a real model."""

import contextlib
import io
import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import torch
import transformers

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "lessons/29-language-model/chat"))
from chat import Printer, encode  # noqa: E402
from engine import DEFAULT_MODEL, Engine, Model  # noqa: E402

PROMPTS = ("What is the capital of France?", "Write a line of Python.", "Is 17 prime? 答えて")
STEPS = 6
# On a busy machine, threads that wait for each other are many times slower than one.
torch.set_num_threads(1)


def their_model(folder):
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).eval()


def chat(*arguments, typed=""):
    command = [ROOT / "scripts/chat", "--sim", *map(str, arguments)]
    return subprocess.run(command, input=typed, capture_output=True, text=True)


class AgainstTransformers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.real = Model(DEFAULT_MODEL, "sim")
        cls.tokenizer = cls.real.tokenizer()

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def agree(self, engine, theirs, prompt, steps):
        """Both sides round sums of floats, which leaves about five digits of the largest logit."""
        text, worst = list(prompt), 0
        for _ in range(steps):
            with torch.no_grad():
                expected = theirs(torch.tensor([text])).logits[0, -1]
            token, logits = engine.predict(text)
            text.append(token)
            gap = (torch.tensor(logits) - expected).abs().max().item()
            self.assertLess(gap, 2e-5 * expected.abs().max().item())
            self.assertEqual(text[-1], expected.argmax().item())
            worst = max(worst, gap)
        return text[len(prompt) :], worst

    def save_small_model(self, kind="Llama", **settings):
        torch.manual_seed(1)
        sizes = dict(hidden_size=32, intermediate_size=48, num_hidden_layers=2, vocab_size=77)
        sizes.update(num_attention_heads=4, num_key_value_heads=2, max_position_embeddings=64)
        config = getattr(transformers, f"{kind}Config")(**{**sizes, **settings})
        model = transformers.AutoModelForCausalLM.from_config(config)
        for weights in model.parameters():
            weights.data.normal_(std=0.3)
        model.to(torch.bfloat16).save_pretrained(self.folder, max_shard_size="20KB")

    def test_the_real_model_on_three_prompts(self):
        with Engine(self.real, "best", 64) as engine:
            theirs = their_model(self.real.folder)
            for question in PROMPTS:
                prompt = encode(self.tokenizer, [{"role": "user", "content": question}])
                written, gap = self.agree(engine, theirs, prompt, STEPS)
                print(f"{question} {self.tokenizer.decode(written)!r}; logits within {gap:.1e}")

    def test_other_shapes_and_scalings(self):
        llama3 = dict(rope_type="llama3", factor=8.0, low_freq_factor=1.0, high_freq_factor=4.0)
        llama3.update(original_max_position_embeddings=32, rope_theta=500.0)
        for variant, settings in (
            ("plain", dict(tie_word_embeddings=True)),
            ("tuned", dict(rope_scaling=llama3, head_dim=20)),
            ("persistent", dict(rope_scaling=dict(rope_type="linear", factor=3.0))),
            ("graph", dict(kind="Mistral", sliding_window=32, num_key_value_heads=1)),
        ):
            with self.subTest(variant):
                self.setUp()
                self.save_small_model(**settings)
                with Engine(Model(str(self.folder), "sim"), variant, 16) as engine:
                    self.agree(engine, their_model(self.folder), range(5, 15), 3)

    def test_characters_that_span_tokens_are_printed_whole(self):
        text = "你好，龘 👩‍👩‍👧 é\t\ufffd end"
        printer = Printer(self.tokenizer)
        with contextlib.redirect_stdout(io.StringIO()) as shown:
            for token in self.tokenizer.encode(text):
                printer.add(token)
                self.assertTrue(text.startswith(shown.getvalue()))
            self.assertEqual(printer.finish(), text)

    def test_the_command(self):
        self.save_small_model(vocab_size=len(self.tokenizer), max_position_embeddings=128)
        self.tokenizer.save_pretrained(self.folder)
        messages, expected = [{"role": "system", "content": "Hi"}], ""
        theirs = their_model(self.folder)
        for question in ("One", "Two"):
            messages.append({"role": "user", "content": question})
            prompt = self.tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
            )
            written = theirs.generate(**prompt, max_new_tokens=3, do_sample=False)[0, -3:]
            messages.append({"role": "assistant", "content": self.tokenizer.decode(written)})
            expected += messages[-1]["content"] + "\n"
        result = chat("--model", self.folder, "--system", "Hi", "--tokens", 3, typed="One\nTwo\n")
        self.assertEqual((result.returncode, result.stdout), (0, expected), result.stderr)

        result = chat("--model", self.folder, "--quality", ROOT / "LICENSE", "--tokens", 3)
        self.assertRegex(result.stdout, r"KL divergence +0\.00\d\d nats")

        result = chat("--model", self.folder, "word " * 200)
        self.assertEqual(result.returncode, 2)
        self.assertRegex(result.stderr, r"the prompt is 2\d\d tokens, and must be from 1 to 127")

        for flags, reason in (
            (("--model", self.folder / "config.json"), "is not a folder"),
            (("--model", self.folder, "--top-p", 0.9), "needs a --temperature"),
        ):
            result = chat(*flags, "Hello")
            self.assertEqual((result.returncode, reason in result.stderr), (2, True))

        (self.folder / "tokenizer.json").unlink()
        result = chat("--model", self.folder, "Hello")
        self.assertEqual((result.returncode, "tokenizer" in result.stderr), (2, True))

        (self.folder / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
        result = chat("--model", self.folder, "Hello")
        self.assertEqual(result.returncode, 2)
        self.assertIn('the architecture is "gpt2"', result.stderr)


if __name__ == "__main__":
    unittest.main()
