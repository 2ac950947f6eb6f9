"""Lesson 21's softmax and layer norm as PyTorch operators, with their gradients.

The first import compiles binding.cpp and launch.cu. PyTorch keeps the result for later ones.
"""

import sys
from pathlib import Path
from typing import Any, NoReturn


def skip(reason: str) -> NoReturn:
    print(f"{reason}\nThe kernels alone need neither: scripts/run pytorch", file=sys.stderr)
    sys.exit(77)


try:
    import torch
    from torch import Tensor
    from torch.utils.cpp_extension import load
except ModuleNotFoundError:
    skip("This needs PyTorch 2.4 or later and a GPU: pip install torch ninja setuptools")
if not torch.cuda.is_available():
    skip("This needs a GPU and a PyTorch built for CUDA, and PyTorch finds no GPU.")

HERE = Path(__file__).resolve().parent
load(
    name="cuda_lessons",
    sources=[str(HERE / "binding.cpp"), str(HERE / "launch.cu")],
    extra_cflags=["-O2"],
    is_python_module=False,
)
ops = torch.ops.lessons


def softmax(x: Tensor) -> Tensor:
    """Like torch.softmax(x, dim=-1), for float32 on a GPU."""
    return ops.softmax(x)


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor, epsilon: float = 1e-5) -> Tensor:
    """Like torch.nn.functional.layer_norm over the last dimension, for float32 on a GPU."""
    return ops.layer_norm(x, weight, bias, epsilon)


def save_softmax(ctx: Any, inputs: tuple[Tensor], output: Tensor) -> None:
    ctx.save_for_backward(output)


def softmax_gradient(ctx: Any, dy: Tensor) -> Tensor:
    (y,) = ctx.saved_tensors
    return ops.softmax_backward(dy, y)


def save_layer_norm(ctx: Any, inputs: tuple[Tensor, Tensor, Tensor, float], output: Tensor) -> None:
    x, weight, _, ctx.epsilon = inputs
    ctx.save_for_backward(x, weight)


def layer_norm_gradients(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
    x, weight = ctx.saved_tensors
    dx, dweight, dbias = ops.layer_norm_backward(dy, x, weight, ctx.epsilon)
    return dx, dweight, dbias, None  # one for each input, and epsilon has none


def refuse_second_derivative(ctx: Any, *gradients: Tensor) -> NoReturn:
    raise NotImplementedError("these operators have no second derivative")


torch.library.register_autograd("lessons::softmax", softmax_gradient, setup_context=save_softmax)
torch.library.register_autograd(
    "lessons::layer_norm", layer_norm_gradients, setup_context=save_layer_norm
)
torch.library.register_autograd("lessons::softmax_backward", refuse_second_derivative)
torch.library.register_autograd("lessons::layer_norm_backward", refuse_second_derivative)


def like(x: Tensor) -> Tensor:
    return x.new_empty(x.shape)


# torch.compile traces a model with tensors that hold no data, and needs only the results' shapes.
torch.library.register_fake("lessons::softmax", lambda x: like(x))
torch.library.register_fake("lessons::softmax_backward", lambda dy, y: like(y))
torch.library.register_fake("lessons::layer_norm", lambda x, weight, bias, epsilon: like(x))
torch.library.register_fake(
    "lessons::layer_norm_backward",
    lambda dy, x, weight, epsilon: (like(x), like(weight), like(weight)),
)


def pytorch_softmax(x: Tensor) -> Tensor:
    """PyTorch's own, with our arguments, to compare with."""
    return torch.softmax(x, dim=-1)


def pytorch_layer_norm(x: Tensor, weight: Tensor, bias: Tensor, epsilon: float = 1e-5) -> Tensor:
    """PyTorch's own, with our arguments, to compare with."""
    return torch.nn.functional.layer_norm(x, x.shape[-1:], weight, bias, epsilon)
