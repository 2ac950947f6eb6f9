# mypy: ignore-errors
"""usage: serve_test.py PROGRAM sim|gpu

Gives lesson 29's --serve the commands that scripts/chat would, on seeded models.
"""

import io
import math
import random
import struct
import subprocess
import sys
import unittest

PROGRAM, MODE = sys.argv.pop(1), sys.argv.pop(1)
VOCABULARY = 9
LEAST = "--layers 1 --width 16 --hidden 16 --heads 1 --kv-heads 1 --head-size 16"


def serve(commands, flags, variant="fused"):
    command = [PROGRAM, "--serve", variant, "--vocabulary", str(VOCABULARY), *flags.split()]
    return subprocess.run(command, input=commands.encode(), capture_output=True)


def replies(*arguments):
    result = serve(*arguments)
    assert result.returncode == 0, result.stderr.decode()
    return io.BytesIO(result.stdout[len(b"ready\n") :])


def text(tokens):
    return f"text {len(tokens)} {' '.join(map(str, tokens))} "


def predictions(texts, flags, variant="fused"):
    """The token that follows each text, and the logits."""
    out = replies("".join(text(tokens) + "write 1 logits " for tokens in texts), flags, variant)
    return [
        (int(out.readline()), struct.unpack(f"<{VOCABULARY}f", out.read(4 * VOCABULARY)))
        for _ in texts
    ]


def chances(logits, temperature):
    weights = [math.exp(logit / temperature) for logit in logits]
    return [weight / sum(weights) for weight in weights]


class Serving(unittest.TestCase):
    def test_a_prompt_leaves_the_cache_that_decoding_would(self):
        """Decoding is held to the CPU elsewhere. A text that grows by one token is decoded."""
        cases = [
            (9, "int8", "--layers 3 --width 80 --hidden 144 --heads 4 --kv-heads 2 --head-size 20"),
            (12, "fused", "--layers 2 --width 16 --hidden 16 --heads 2 --head-size 128"),
            (67, "fused", LEAST.replace("--layers 1", "--layers 2")),
        ]
        if MODE == "gpu":
            cases += [(2100, "best", "--shape 135m --layers 4"), (333, "best-int8", "--shape 135m")]
        for length, variant, flags in cases:
            with self.subTest(flags):
                tokens = random.Random(length).choices(range(VOCABULARY), k=length)
                other = [(token + 1) % VOCABULARY for token in tokens]
                growing = [tokens[: i + 1] for i in range(length)]
                # Then all at once, and at once after a start that is still in the cache.
                texts = [*growing, other, tokens, tokens[:3] + other[3:], tokens]
                got = predictions(texts, f"{flags} --tokens {length}", variant)
                decoded, different, whole, _, rest = (logits for _, logits in got[-5:])
                self.assertGreater(math.dist(different, decoded), 0.01)
                for logits in (whole, rest):
                    self.assertLess(math.dist(logits, decoded), 2e-5 * math.hypot(*decoded))

    def test_writing_ends_at_a_stop(self):
        flags = f"{LEAST} --temperature 5 --tokens 8"
        written = replies(text([1]) + "write 8", flags).read().split()
        stop = written[4]
        stopped = replies(text([1]) + f"stop 1 {int(stop)} write 8", flags).read().split()
        self.assertEqual((len(written), stopped), (8, written[: written.index(stop) + 1]))

    def test_bad_commands(self):
        for commands, reason in (
            ("text 1 9", "a token of this model must be from 0 to 8"),
            ("text 0", "a text must have from 1 to 4 tokens"),
            ("text 5 1 1 1 1 1", "a text must have from 1 to 4 tokens"),
            ("text 3 1 1 1 write 3", "must be from 1 to 2"),
            ("write 1", "the number to write"),
            ("logits", "the commands are"),
        ):
            result = serve(commands, f"{LEAST} --tokens 4")
            self.assertEqual(result.returncode, 2)
            self.assertIn(reason, result.stderr.decode())

    def test_sampling_follows_the_softmax(self):
        """Over many positions, a token is drawn about as often as its probabilities add up to."""
        steps, temperature = 120, 1.5
        texts = [[i % VOCABULARY for i in range(length + 1)] for length in range(steps)]
        flags = f"{LEAST} --tokens {steps} --temperature {temperature}"
        unlimited = predictions(texts, flags)
        for top_p, got in ((1, unlimited), (0.6, predictions(texts, f"{flags} --top-p 0.6"))):
            drawn = expected = variance = 0
            for (token, logits), (first_choice, _) in zip(got, unlimited):
                all_chances = chances(logits, temperature)
                kept = [c for c in all_chances if sum(d for d in all_chances if d > c) < top_p]
                self.assertIn(all_chances[token], kept)
                self.assertEqual(token == first_choice, all_chances[first_choice] in kept)
                chance = max(kept) / sum(kept)
                drawn += all_chances[token] == max(kept)
                expected, variance = expected + chance, variance + chance * (1 - chance)
            self.assertLess(abs(drawn - expected), 3 * math.sqrt(variance))


if __name__ == "__main__":
    unittest.main()
