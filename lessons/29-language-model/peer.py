"""Adds compiled PyTorch to the lesson's benchmarks: the same model, in one CUDA graph.

scripts/bench gives it the lesson's results on stdin, a run to a line, and records what it prints.
Compiling takes a minute for each run, so each has a process, and they take turns on the GPU.
"""

from __future__ import annotations

import json
import multiprocessing
import os
import statistics
import sys
from typing import Any, Callable

try:
    import torch
    import torch._inductor.config
    from torch._inductor.runtime.benchmarking import benchmarker
    from torch.nn import functional
except ImportError:
    print("To time PyTorch as well: pip install torch", file=sys.stderr)
    sys.exit(77)


def make_step(sizes: dict[str, Any]) -> Callable[[Any, Any], Any]:
    """A function from a token and its position to the next token, all in bfloat16."""
    width, hidden, size = sizes["width"], sizes["hidden"], sizes["head-size"]
    heads, kv_heads = sizes["heads"], sizes["kv-heads"]
    capacity = sizes["context"] + sizes["tokens"]

    def random(*shape: int) -> Any:
        return torch.randn(shape, device="cuda", dtype=torch.bfloat16) * shape[-1] ** -0.5

    layers = [
        {
            "qkv": random((heads + 2 * kv_heads) * size, width),
            "out": random(width, heads * size),
            "gate_up": random(2 * hidden, width),
            "down": random(width, hidden),
            "first_gains": 1 + random(width),
            "second_gains": 1 + random(width),
            "keys": random(1, kv_heads, capacity, size),
            "values": random(1, kv_heads, capacity, size),
        }
        for _ in range(sizes["layers"])
    ]
    embedding, last_gains = random(sizes["vocabulary"], width), 1 + random(width)
    positions = torch.arange(capacity, device="cuda")
    angles = torch.outer(positions, 1e4 ** -(torch.arange(0, size, 2, device="cuda") / size))
    cosines, sines = angles.cos(), angles.sin()

    def normed_times(x: Any, gains: Any, matrix: Any) -> Any:
        return functional.linear(functional.rms_norm(x, (width,), gains), matrix)

    def step(token: Any, position: Any) -> Any:
        cos, sin = cosines[position], sines[position]
        visible = (positions <= position)[None, None, None]

        def turn(x: Any) -> Any:
            low, high = x[..., : size // 2], x[..., size // 2 :]
            return torch.cat((low * cos - high * sin, low * sin + high * cos), -1).to(x.dtype)

        x = embedding[token]
        for layer in layers:
            qkv = normed_times(x, layer["first_gains"], layer["qkv"]).view(1, -1, 1, size)
            query, key, value = qkv.split((heads, kv_heads, kv_heads), 1)
            layer["keys"][:, :, position] = turn(key)
            layer["values"][:, :, position] = value
            mixed = functional.scaled_dot_product_attention(
                turn(query), layer["keys"], layer["values"], visible, enable_gqa=True
            )
            x = x + functional.linear(mixed.reshape(1, -1), layer["out"])
            gate, up = normed_times(x, layer["second_gains"], layer["gate_up"]).chunk(2, -1)
            x = x + functional.linear(functional.silu(gate) * up, layer["down"])
        return normed_times(x, last_gains, embedding).argmax(-1)

    return step


def record(sizes: dict[str, Any], gpu: Any) -> Callable[[], None]:
    """Compiles a step, and returns a function that replays it."""
    # This lets the compiler write and tune its own matrix-vector kernels, which beat cuBLAS's.
    torch._inductor.config.coordinate_descent_tuning = True
    torch._inductor.config.compile_threads = 1  # The other runs have the other cores.
    time_kernel = benchmarker.benchmark_gpu

    # It tunes by timing them, and would choose badly on a busy GPU.
    def time_kernel_alone(*arguments: Any, **options: Any) -> Any:
        with gpu:
            return time_kernel(*arguments, **options)

    benchmarker.benchmark_gpu = time_kernel_alone
    step = torch.compile(make_step(sizes), fullgraph=True, dynamic=False)
    token, position = (torch.tensor([n], device="cuda") for n in (1, sizes["context"]))
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad():
        for _ in range(2):
            step(token, position)
        with torch.cuda.graph(graph):
            token.copy_(step(token, position))

    # The graph holds only addresses, so the tensors must be kept alive.
    def replay(_alive: object = (step, token, position)) -> None:
        graph.replay()

    return replay


def row_for(replay: Callable[[], None], tokens: int) -> dict[str, Any]:
    times = []
    for _ in range(11):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(tokens):
            replay()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop) / tokens)
    ms = statistics.median(times)
    return {"name": "torch.compile", "status": "pass", "vendor": True, "ms": round(ms, 5)}


def time_run(sizes: dict[str, Any], gpu: Any, parent: Any) -> None:
    replay = record(sizes, gpu)
    torch.cuda.synchronize()
    parent.send("compiled")
    parent.recv()
    parent.send(row_for(replay, sizes["tokens"]))
    parent.recv()  # Ending would disturb the next one's timing.


def main() -> None:
    runs = [json.loads(line) for line in sys.stdin]
    # The children are killed, and Python would warn as it clears up the locks that they leave.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    spawn = multiprocessing.get_context("spawn")
    gpu, children = spawn.Lock(), []
    for run in runs:
        child, parent = spawn.Pipe()
        spawn.Process(target=time_run, args=(run["options"], gpu, parent), daemon=True).start()
        parent.close()  # so that recv() fails if the child does
        children.append(child)
    for child in children:
        child.recv()
    for run, child in zip(runs, children):
        child.send("your turn")
        run["variants"].append(child.recv())
        print(json.dumps(run), flush=True)
    for process in multiprocessing.active_children():
        process.kill()


if __name__ == "__main__":
    if not torch.cuda.is_available():
        print("This PyTorch cannot use the GPU. Install a build for CUDA.", file=sys.stderr)
        sys.exit(77)
    main()
