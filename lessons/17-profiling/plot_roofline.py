#!/usr/bin/env python3
"""Draws a roofline plot from one run of the lesson on a GPU.

usage: scripts/run --gpu profiling --variant roofline --json | plot_roofline.py > roofline.svg
"""

import html
import json
import math
import sys
from typing import Any

LEFT, RIGHT, TOP, BOTTOM = 70, 680, 50, 360


def label(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{html.escape(text)}</text>'


def line(points: list[tuple[float, float]], style: str) -> str:
    corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{corners}" fill="none" {style}/>'


def plot(device: str, rows: list[dict[str, Any]]) -> str:
    # The two roofs are the best rates that this run reached.
    bandwidth = max(row["gb_per_s"] for row in rows) / 1000
    arithmetic = max(row["tflop_per_s"] for row in rows)
    intensities = [1000 * row["tflop_per_s"] / row["gb_per_s"] for row in rows]
    least, most = min(intensities) / 2, max(intensities) * 2
    low = math.floor(math.log10(min(least * bandwidth, *(row["tflop_per_s"] for row in rows))))
    high = math.ceil(math.log10(arithmetic * 1.2))

    def x(intensity: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(intensity / least) / math.log(most / least)

    def y(rate: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (math.log10(rate) - low) / (high - low)

    parts = [label(LEFT, 25, f"TFLOP/s of multiply_add on {device}", "start")]
    for rate in (10.0**power for power in range(low, high + 1)):
        parts.append(line([(LEFT, y(rate)), (RIGHT, y(rate))], 'stroke="#ddd"'))
        parts.append(label(LEFT - 10, y(rate) + 5, f"{rate:g}", "end"))
    ridge = arithmetic / bandwidth
    roof = [(least, least * bandwidth), (ridge, arithmetic), (most, arithmetic)]
    parts.append(line([(x(i), y(rate)) for i, rate in roof], 'stroke="#c44e00" stroke-width="2"'))
    for intensity, row in zip(intensities, rows):
        centre = f'cx="{x(intensity):.1f}" cy="{y(row["tflop_per_s"]):.1f}"'
        parts.append(f'<circle {centre} r="5" fill="#0b62a4"/>')
        parts.append(label(x(intensity), BOTTOM + 20, f"{intensity:.3g}"))
    slope = math.sqrt(least * ridge)
    parts += [
        label(x(slope) - 20, y(slope * bandwidth), f"memory: {1000 * bandwidth:.0f} GB/s", "end"),
        label(RIGHT, y(arithmetic) + 28, f"arithmetic: {arithmetic:.1f} TFLOP/s", "end"),
        label((LEFT + RIGHT) / 2, BOTTOM + 45, f"FLOP per byte. The roofs meet at {ridge:.0f}."),
    ]
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="720" height="420" viewBox="0 0 720 420"'
        ' font-family="sans-serif" font-size="14">\n'
        '<rect width="720" height="420" fill="white"/>\n' + "\n".join(parts) + "\n</svg>"
    )


def main() -> None:
    try:
        run = json.load(sys.stdin)
        rows = [row for row in run["variants"] if row["name"].startswith("roofline/") and row["ms"]]
    except (ValueError, KeyError, TypeError):
        sys.exit("plot_roofline.py: standard input is not the lesson's --json output")
    if not rows:
        sys.exit("plot_roofline.py: no roofline row has a time. Run the lesson on a GPU")
    print(plot(run["device"], rows))


if __name__ == "__main__":
    main()
