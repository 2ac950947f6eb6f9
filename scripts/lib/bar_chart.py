"""A horizontal bar chart as SVG, with an optional reference line."""

from __future__ import annotations

from dataclasses import dataclass
from xml.sax.saxutils import escape

WIDTH, ROW, TOP = 760, 24, 66
INK, BLUE, GREY, ORANGE = "#1f2328", "#2f6fb3", "#a5b1bd", "#b85c00"


@dataclass
class Bar:
    label: str
    value: float
    muted: bool = False


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def bar_chart(title: str, subtitle: str, bars: list[Bar], line: Bar | None) -> str:
    left = 24 + 7.5 * max(len(bar.label) for bar in bars)
    longest = max(bar.value for bar in [*bars, line] if bar)
    scale = (WIDTH - left - 80) / longest
    bottom = TOP + ROW * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 14}" '
        f'width="{WIDTH}" font-family="sans-serif" font-size="13" fill="{INK}">',
        f"<title>{escape(title)}</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 22, title, 'font-size="15" font-weight="bold"'),
        text(12, 40, subtitle, 'font-size="12"'),
    ]
    for index, bar in enumerate(bars):
        y, length = TOP + ROW * index, max(bar.value * scale, 1)
        parts += [
            text(left - 8, y + 16, bar.label, 'text-anchor="end"'),
            f'<rect x="{left:.0f}" y="{y + 3}" width="{length:.1f}" height="{ROW - 6}" '
            f'fill="{GREY if bar.muted else BLUE}"/>',
            text(WIDTH - 12, y + 16, three_digits(bar.value), 'text-anchor="end"'),
        ]
    if line:
        x = left + line.value * scale
        anchor = "end" if x > WIDTH / 2 else "start"
        label = f"{line.label}: {three_digits(line.value)}"
        parts += [
            f'<path d="M{x:.1f} {TOP - 2}V{bottom + 4}" stroke="{ORANGE}" stroke-width="2" '
            'stroke-dasharray="5 3"/>',
            text(x, TOP - 7, label, f'text-anchor="{anchor}" fill="{ORANGE}"'),
        ]
    return "\n".join([*parts, "</svg>\n"])
