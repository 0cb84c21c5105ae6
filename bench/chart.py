"""Draws bars on a logarithmic scale, as SVG."""

import math
from xml.sax.saxutils import escape

LEFT, WIDTH, LINE = 150, 520, 17
LEAST, DECADES = 10, 5


def x_of(nanoseconds):
    return LEFT + WIDTH * math.log10(max(nanoseconds, LEAST) / LEAST) / DECADES


def draw(groups):
    """`groups` maps each title to its contenders' nanoseconds per item."""
    shapes, y = [], 2 * LINE
    for title, bars in groups.items():
        y += LINE * 3 // 2
        shapes.append(
            f'<text x="8" y="{y}" font-weight="bold">{escape(title.replace("`", ""))}</text>'
        )
        for name, value in bars.items():
            y += LINE
            colour, end = "#0b6bcb" if name == "libflow" else "#b4bcc6", x_of(value)
            shapes += [
                f'<text x="{LEFT - 6}" y="{y}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="{LEFT}" y="{y - 11}" width="{end - LEFT:.0f}" height="13" fill="{colour}"/>',
                f'<text x="{end + 5:.0f}" y="{y}">{value:,.0f}</text>',
            ]
    size = f'width="{LEFT + WIDTH + 70}" height="{y + LINE}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
            f'<rect {size} fill="white"/>',
            f'<text x="8" y="{LINE + 4}">Nanoseconds per item, on a logarithmic scale. Shorter is better.</text>',
            *shapes,
            "</svg>\n",
        ]
    )
