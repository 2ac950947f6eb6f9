"""Times our operators beside PyTorch's own, from Python."""

import statistics
from collections.abc import Callable

import operators  # first: it explains a missing PyTorch
import torch
from torch import Tensor

ELEMENTS = 1 << 26  # far more than L2 holds
WIDTHS = (33, 128, 1024, 4096, 50257)
FEW_WIDE_ROWS = ((2, 50257), (1, 262144), (4, 1 << 20), (1, 1 << 26))


def median_ms(work: Callable[[], object]) -> float:
    """Python runs ahead of the GPU, so its own clock would time only the launches."""
    work()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(22)]
    events[0].record()
    for event in events[1:]:
        work()
        event.record()
    torch.cuda.synchronize()
    return float(statistics.median(a.elapsed_time(b) for a, b in zip(events, events[1:])))


def cold_us(work: Callable[..., object], *inputs: Tensor) -> float:
    """For a short kernel. A long read first empties L2, and gives Python time to queue the work."""
    filler = torch.zeros(ELEMENTS, device="cuda")
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times = []
    for _ in range(21):
        filler.sum()
        start.record()
        work(*inputs)
        stop.record()
        stop.synchronize()
        times.append(1000 * start.elapsed_time(stop))
    return float(statistics.median(times))


def time_few_wide_rows() -> None:
    print(f"\nA few wide rows, forward, in microseconds\n{'':22}{'softmax':>18}{'layer norm':>18}")
    print(f"{'rows':>4}{'width':>10}{'copy':>8}" + f"{'ours':>8}{'PyTorch':>10}" * 2)
    for rows, width in FEW_WIDE_ROWS:
        x = torch.randn(rows, width, device="cuda")
        weight, bias = (torch.randn(width, device="cuda") for _ in range(2))
        print(
            f"{rows:4}{width:10}{cold_us(torch.clone, x):8.1f}"
            f"{cold_us(operators.softmax, x):8.1f}{cold_us(operators.pytorch_softmax, x):10.1f}"
            f"{cold_us(operators.layer_norm, x, weight, bias):8.1f}"
            f"{cold_us(operators.pytorch_layer_norm, x, weight, bias):10.1f}"
        )


def forward_and_backward_ms(operator: Callable[..., Tensor], inputs: list[Tensor]) -> list[float]:
    y = operator(*inputs)
    dy = torch.randn_like(y)
    return [
        median_ms(lambda: operator(*inputs)),
        median_ms(lambda: torch.autograd.grad(y, inputs, dy, retain_graph=True)),
    ]


def main() -> None:
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}, in ms\n")
    print(f"{'':17}{'forward':>26}{'backward':>26}")
    print(f"{'operator':11}{'width':>6}" + f"{'ours':>8}{'PyTorch':>9}{'speed-up':>9}" * 2)
    for name, ours, theirs, parameter_count in (
        ("softmax", operators.softmax, operators.pytorch_softmax, 0),
        ("layer norm", operators.layer_norm, operators.pytorch_layer_norm, 2),
    ):
        for width in WIDTHS:
            shapes = [(ELEMENTS // width, width), *[(width,)] * parameter_count]
            inputs = [torch.randn(shape, device="cuda", requires_grad=True) for shape in shapes]
            times = zip(*(forward_and_backward_ms(each, inputs) for each in (ours, theirs)))
            print(
                f"{name:11}{width:6}" + "".join(f"{a:8.3f}{b:9.3f}{b / a:8.2f}x" for a, b in times)
            )
    time_few_wide_rows()


if __name__ == "__main__":
    main()
