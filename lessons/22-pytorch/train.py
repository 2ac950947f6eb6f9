"""Trains one layer of attention to reverse digits: with our operators, then with PyTorch's."""

import sys
from collections.abc import Callable

import operators  # first: it explains a missing PyTorch
import torch
from torch import Tensor

DIGITS, LENGTH, WIDTH, BATCH, STEPS = 10, 12, 48, 128, 150
Operator = Callable[..., Tensor]


def train(softmax: Operator, layer_norm: Operator) -> tuple[list[float], float]:
    """Returns the loss at each step, and the share of digits right in the last batch."""
    torch.manual_seed(1)
    with torch.device("cuda"):
        embed, place = torch.nn.Embedding(DIGITS, WIDTH), torch.nn.Embedding(LENGTH, WIDTH)
        norm = torch.nn.LayerNorm(WIDTH)  # only for its weight and bias
        project, answer = torch.nn.Linear(WIDTH, 3 * WIDTH), torch.nn.Linear(WIDTH, DIGITS)
    layers = torch.nn.ModuleList([embed, place, norm, project, answer])
    optimiser = torch.optim.Adam(layers.parameters(), lr=3e-3)

    losses = []
    for _ in range(STEPS):
        digits = torch.randint(DIGITS, (BATCH, LENGTH), device="cuda")
        wanted = digits.flip(-1)

        x = layer_norm(embed(digits) + place.weight, norm.weight, norm.bias)
        query, key, value = project(x).chunk(3, dim=-1)
        attention = softmax(query @ key.mT / WIDTH**0.5)
        scores = answer(attention @ value)

        loss = torch.nn.functional.cross_entropy(scores.mT, wanted)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses, (scores.argmax(-1) == wanted).float().mean().item()


def main() -> int:
    ours, accuracy = train(operators.softmax, operators.layer_norm)
    theirs, _ = train(operators.pytorch_softmax, operators.pytorch_layer_norm)
    print(f"Loss on {torch.cuda.get_device_name()}\n\nstep      ours   PyTorch")
    for step in [*range(0, STEPS, 25), STEPS - 1]:
        print(f"{step:4}  {ours[step]:8.5f}  {theirs[step]:8.5f}")
    gap = torch.tensor(ours).sub(torch.tensor(theirs)).abs().max().item()
    print(f"\n{accuracy:.1%} of digits right. The losses differ by at most {gap:.1e}.")
    return 0 if accuracy > 0.99 and gap < 1e-3 else 1


if __name__ == "__main__":
    sys.exit(main())
