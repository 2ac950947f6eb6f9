"""Measures what rounding the weights to 8 bits does to a model's predictions of a text."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence

from engine import Engine, Model


def log_probabilities(logits: Sequence[float]) -> list[float]:
    largest = max(logits)
    log_total = largest + math.log(math.fsum(math.exp(logit - largest) for logit in logits))
    return [logit - log_total for logit in logits]


def compare(model: Model, text: list[int]) -> None:
    """Both models read the same text, so each prediction of one can be set beside the other's."""
    predictions = len(text) - 1
    surprise_16 = surprise_8 = divergence = 0.0
    same = 0
    with Engine(model, "best", len(text)) as full, Engine(model, "best-int8", len(text)) as small:
        for known in range(1, len(text)):
            token_16, logits_16 = full.predict(text[:known])
            token_8, logits_8 = small.predict(text[:known])
            same += token_16 == token_8
            p, q = log_probabilities(logits_16), log_probabilities(logits_8)
            surprise_16 -= p[text[known]]
            surprise_8 -= q[text[known]]
            divergence += sum(math.exp(a) * (a - b) for a, b in zip(p, q))
            if sys.stderr.isatty():
                print(f"{known} of {predictions}", end="\r", file=sys.stderr)
    print(f"tokens predicted        {predictions}")
    print(f"perplexity, 16 bits     {math.exp(surprise_16 / predictions):.2f}")
    print(f"perplexity, 8 bits      {math.exp(surprise_8 / predictions):.2f}")
    print(f"same likeliest token    {same / predictions:.1%}")
    print(f"mean KL divergence      {divergence / predictions:.4f} nats")
