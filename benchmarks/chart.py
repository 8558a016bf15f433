"""The ratios as an SVG, on a scale of powers of two around "as fast as the peer"."""

import math
from html import escape

_LEFT, _DOUBLING, _ROW = 400, 78, 26


def draw(ratios):
    def x(ratio):
        return round(_LEFT + _DOUBLING * (1 + math.log2(min(22, max(0.45, ratio)))), 1)

    bottom = 30 + _ROW * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 880 {bottom + 50}"'
        ' font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>'
    ]
    for tick in (0.5, 1, 2, 4, 8, 16):
        colour = "#333" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x(tick)} 22V{bottom}" stroke="{colour}"/>')
        parts.append(f'<text x="{x(tick)}" y="{bottom + 16}" text-anchor="middle">{tick}x</text>')
    for index, (label, ratio, goal) in enumerate(ratios):
        y, (start, end) = 30 + _ROW * index, sorted((x(1), x(ratio)))
        colour = "#2a7ab0" if ratio >= goal else "#d98c1f"
        parts += [
            f'<text x="{_LEFT - 16}" y="{y + 13}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{start}" y="{y}" width="{end - start:.1f}" height="17" fill="{colour}"/>',
            f'<path d="M{x(goal)} {y - 3}v23" stroke="black" stroke-width="2"/>',
            f'<text x="{max(end, x(goal)) + 6}" y="{y + 13}">{ratio:.1f}x</text>',
        ]
    legend = "Times as fast as the peer. A black mark is the goal; an orange bar falls short of it."
    parts.append(f'<text x="440" y="{bottom + 40}" text-anchor="middle">{legend}</text></svg>\n')
    return "\n".join(parts)
