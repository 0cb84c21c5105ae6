"""Draws bars on a logarithmic scale, as SVG."""

import math
from xml.sax.saxutils import escape

LEFT, WIDTH, LINE = 150, 520, 17
LEAST, DECADES = 10, 5


def x_of(nanoseconds):
    return LEFT + WIDTH * math.log10(max(nanoseconds, LEAST) / LEAST) / DECADES


def text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y}" {style}>{escape(words)}</text>'


def draw(groups):
    """`groups` maps each title to its contenders' nanoseconds per item."""
    y = LINE + 4
    shapes = [text(8, y, "Nanoseconds per item, on a logarithmic scale. Shorter is better.")]
    for title, bars in groups.items():
        y += LINE * 7 // 4
        shapes.append(text(8, y, title.replace("`", ""), 'font-weight="bold"'))
        for name, value in bars.items():
            y += LINE
            fill, width = "#0b6bcb" if name == "libflow" else "#b4bcc6", x_of(value) - LEFT
            shapes += [
                text(LEFT - 6, y, name, 'text-anchor="end"'),
                f'<rect x="{LEFT}" y="{y - 11}" width="{width:.0f}" height="13" fill="{fill}"/>',
                text(LEFT + width + 5, y, f"{value:,.0f}"),
            ]
    size = f'width="{LEFT + WIDTH + 70}" height="{y + LINE}"'
    font = 'font-family="sans-serif" font-size="12"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
