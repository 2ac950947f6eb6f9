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


def softmax_bounds(x: Tensor, dy: Tensor) -> list[Tensor]:
    """How far rounding may move each element of y, and of dx = y * (dy - sum(y * dy))."""
    y, dx = results(operators.pytorch_softmax, [x.double()], dy.double())
    # In units of float32's epsilon, exp(d) loses under 2 |d|, by rounding d and its own argument.
    # We allow 16 more for the exponential itself, the row's sums and the division.
    below_largest = x.amax(-1, keepdim=True) - x
    relative = (2 * below_largest.double() + 16) * torch.finfo(torch.float32).eps
    # The sum's error comes from its terms. It stays when dy cancels the sum and leaves a tiny dx.
    sum_error = (relative * y * dy.abs()).sum(-1, keepdim=True)
    return [relative * y, relative * dx.abs() + y * sum_error]


class Operators(unittest.TestCase):
    def setUp(self) -> None:
        torch.manual_seed(1)

    def assert_softmax(self, x: Tensor, dy: Tensor, y_and_dx: list[Tensor]) -> None:
        wanted = results(operators.pytorch_softmax, [x.double()], dy.double())
        for got, want, bound in zip(y_and_dx, wanted, softmax_bounds(x, dy), strict=True):
            self.assertEqual(got.shape, want.shape)
            self.assertLessEqual(largest((got - want) / bound), 1)  # NaN fails too

    def compare(self, x: Tensor, dy: Tensor) -> None:
        self.assert_softmax(x, dy, results(operators.softmax, [x], dy))
        inputs = [x, *random(x.shape[-1], 2).unbind(-1)]  # weight and bias are not contiguous
        wanted = results(
            operators.pytorch_layer_norm, [each.double() for each in inputs], dy.double()
        )
        for got, want in zip(results(operators.layer_norm, inputs, dy), wanted, strict=True):
            torch.testing.assert_close(got.double(), want, rtol=0, atol=1e-5 * largest(want))

    def test_the_softmax_check_refuses_small_mistakes(self) -> None:
        for shape in ((7,), (5, 31), (67, 50257)):
            x, dy = 3 * random(*shape), random(*shape)
            y, dx = results(operators.softmax, [x], dy)
            terms = y * dy
            mistakes = {
                "dx is 0.01% too large": dx * 1.0001,
                "the sum is 0.01% too large": y * (dy - 1.0001 * terms.sum(-1, keepdim=True)),
                "the sum misses a term": y * (dy - terms[..., 1:].sum(-1, keepdim=True)),
                "the least likely dx is 0": dx.scatter(-1, y.argmin(-1, keepdim=True), 0),
            }
            for name, wrong in mistakes.items():
                with self.subTest(name, shape=shape), self.assertRaises(AssertionError):
                    self.assert_softmax(x, dy, [y, wrong])

    def test_shapes(self) -> None:
        small = [(7,), (5, 31), (2, 3, 129), (3, 4097), (2, 16385), (0, 5)]
        large = [(100003, 9), (4099, 257), (1031, 1025), (67, 50257)]
        wide = [(17, 300007), (1, 7000003)]
        for shape in small + large + wide:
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
        for width in (4, 1000, 50257, 300007):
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
        for width in (100, 50257, 300007):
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
