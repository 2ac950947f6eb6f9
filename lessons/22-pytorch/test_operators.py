"""Compares the operators' results and gradients with PyTorch's, computed in float64."""

import unittest
from collections.abc import Callable

import operators  # first: it explains a missing PyTorch
import torch
from torch import Tensor


def random(*shape: int) -> Tensor:
    return torch.randn(shape, device="cuda")


def largest(x: Tensor) -> float:
    return float(x.detach().abs().max()) if x.numel() else 0


def results(operator: Callable[..., Tensor], inputs: list[Tensor], dy: Tensor) -> list[Tensor]:
    inputs = [each.detach().requires_grad_() for each in inputs]  # detach keeps the strides
    y = operator(*inputs)
    return [y, *torch.autograd.grad(y, inputs, dy)]


class Operators(unittest.TestCase):
    def setUp(self) -> None:
        torch.manual_seed(1)

    def compare(self, x: Tensor, dy: Tensor) -> None:
        weight, bias = random(x.shape[-1], 2).unbind(-1)  # not contiguous either
        for ours, theirs, inputs in (
            (operators.softmax, operators.pytorch_softmax, [x]),
            (operators.layer_norm, operators.pytorch_layer_norm, [x, weight, bias]),
        ):
            wanted = results(theirs, [each.double() for each in inputs], dy.double())
            for got, want in zip(results(ours, inputs, dy), wanted):
                # Rounding errors go with the size of the terms, which may cancel. A wide row's
                # probabilities are all tiny, so a fixed tolerance would pass anything there.
                scale = max(largest(want), largest(wanted[0]) if ours is operators.softmax else 0)
                torch.testing.assert_close(got.double(), want, rtol=0, atol=1e-5 * scale)

    def test_shapes(self) -> None:
        small = [(7,), (5, 31), (2, 3, 129), (3, 4097), (2, 16385), (0, 5)]
        large = [(100003, 9), (4099, 257), (1031, 1025), (67, 50257), (1, 7000003)]
        for shape in small + large:
            with self.subTest(shape):
                self.compare(3 * random(*shape), random(*shape))

    def test_inputs_and_gradients_that_are_not_contiguous(self) -> None:
        views: dict[str, Callable[[], Tensor]] = {
            "transposed": lambda: random(100, 9001).T,
            "every other column": lambda: random(9001, 200)[:, ::2],
            "part of each row": lambda: random(9001, 111)[:, 3:103],
            "one row repeated": lambda: random(100).expand(9001, 100),
            "misaligned": lambda: random(900101)[1:].view(9001, 100),
        }
        for name, view in views.items():
            with self.subTest(name):
                self.compare(view(), view())

    def test_extreme_values(self) -> None:
        for width in (4, 1000, 50257):
            x = random(6, width)
            x[0] *= 1e30
            x[1, 1:] = -torch.inf
            x[2] = -torch.inf
            x[3, 2] = torch.inf
            x[4, 3] = torch.nan
            x[5] = torch.finfo(torch.float32).min
            torch.testing.assert_close(operators.softmax(x), x.softmax(-1), equal_nan=True)

    def test_runs_on_the_current_stream(self) -> None:
        # A graph records only the current stream, so a kernel on any other would not be replayed.
        for width in (100, 50257):
            x, dy, weight = random(8, width), random(8, width), random(width)

            def run(x: Tensor = x, dy: Tensor = dy, weight: Tensor = weight) -> list[Tensor]:
                return results(operators.softmax, [x], dy) + results(
                    operators.layer_norm, [x, weight, weight], dy
                )

            graph = torch.cuda.CUDAGraph()
            run()
            with torch.cuda.graph(graph):
                replayed = run()
            x.normal_()
            graph.replay()
            torch.testing.assert_close(replayed, run(), rtol=0, atol=0)

    def test_registration(self) -> None:
        x, weight, bias = (each.requires_grad_() for each in (random(5, 9), random(9), random(9)))
        torch.library.opcheck(operators.ops.softmax.default, (x,))
        torch.library.opcheck(operators.ops.layer_norm.default, (x, weight, bias, 1e-5))

    def test_refuses_what_it_cannot_do(self) -> None:
        x = random(2, 3)
        with self.assertRaisesRegex(TypeError, "must be float32"):
            operators.softmax(x.half())
        with self.assertRaisesRegex(NotImplementedError, "CPU"):
            operators.softmax(x.cpu())
        with self.assertRaisesRegex(ValueError, "weight must be on a GPU"):
            operators.layer_norm(x, x[0].cpu(), x[0])
        with self.assertRaisesRegex(ValueError, "bias must have the shape"):
            operators.layer_norm(x, x[0], random(4))
        y = operators.softmax(x.requires_grad_())
        (dx,) = torch.autograd.grad(y[0, 0], x, create_graph=True)
        with self.assertRaisesRegex(NotImplementedError, "second derivative"):
            dx.sum().backward()


if __name__ == "__main__":
    unittest.main()
