"""Small SVG drawings: curves on logarithmic axes, and maps of colour."""

import base64
import math
import struct
import zlib
from dataclasses import dataclass

COLOURS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7"]
# From dark to light, so that the order survives in grey.
RAMP = [(28, 16, 68), (92, 38, 124), (178, 60, 112), (240, 128, 70), (252, 236, 160)]


@dataclass
class Curve:
    label: str
    points: list[tuple[float, float]]
    colour: str
    dashed: bool = False


def png(shares: list[float], width: int) -> str:
    """A data address of an image with the ramp as its palette. The first row of `shares` is the lowest."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    levels = 16 * (len(RAMP) - 1)
    palette = bytes(
        round(a + (b - a) * (i % 16) / 15)
        for i in range(levels)
        for a, b in zip(*RAMP[i // 16 : i // 16 + 2], strict=True)
    )
    pixels = bytes(min(max(int(share * levels), 0), levels - 1) for share in shares)
    rows = b"".join(b"\0" + pixels[first : first + width] for first in reversed(range(0, len(pixels), width)))
    header = struct.pack(">IIBBBBB", width, len(pixels) // width, 8, 3, 0, 0, 0)
    parts = [
        chunk(b"IHDR", header),
        chunk(b"PLTE", palette),
        chunk(b"IDAT", zlib.compress(rows, 9)),
        chunk(b"IEND", b""),
    ]
    return "data:image/png;base64," + base64.b64encode(b"\x89PNG\r\n\x1a\n" + b"".join(parts)).decode()


def log_ticks(low: float, high: float) -> list[float]:
    """Round numbers that enclose the range."""
    leads = (1,) if high > 100 * low else (1, 2, 5) if high > 4 * low else (1, 1.5, 2, 3, 5, 7)
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    ticks = [lead * 10.0**power for power in powers for lead in leads]
    return ticks[sum(tick < low for tick in ticks) - 1 : sum(tick <= high for tick in ticks) + 1]


class Drawing:
    def __init__(self, width: int, height: int) -> None:
        self.parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
            f'font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="#fff"/>',
        ]

    def __str__(self) -> str:
        return "\n".join([*self.parts, "</svg>\n"])

    def text(self, x: float, y: float, words: str, anchor: str = "middle", upright: bool = False) -> None:
        turn = f' transform="rotate(-90 {x:.0f} {y:.0f})"' if upright else ""
        self.parts.append(f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{turn}>{words}</text>')

    def line(self, points: list[tuple[float, float]], colour: str, width: float = 1, dashed: bool = False) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        dash = ' stroke-dasharray="5 3"' if dashed else ""
        self.parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"{dash}/>')

    def image(self, x: float, y: float, size: tuple[float, float], shares: list[float], columns: int) -> None:
        self.parts.append(
            f'<image x="{x}" y="{y}" width="{size[0]}" height="{size[1]}" preserveAspectRatio="none" '
            f'href="{png(shares, columns)}"/>'
        )

    def legend(self, x: float, y: float, curves: list[Curve]) -> None:
        for row, curve in enumerate(curves):
            self.line([(x, y + 18 * row), (x + 22, y + 18 * row)], curve.colour, 2, curve.dashed)
            self.text(x + 28, y + 18 * row + 4, curve.label, "start")

    def plot(self, left: float, top: float, size: tuple[float, float], curves: list[Curve], labels: list[str]) -> None:
        """A linear x from 0 and a logarithmic y. The labels are the title, x's and y's. A point that is not finite
        leaves a gap and a cross at the top."""
        width, height = size
        finite = [y for curve in curves for _, y in curve.points if 0 < y < math.inf] or [1]
        ticks = log_ticks(min(finite), max(finite))
        last = max((x for curve in curves for x, _ in curve.points), default=0) or 1

        def place(x: float, y: float) -> tuple[float, float]:
            return left + width * x / last, top + height * math.log(ticks[-1] / y) / math.log(ticks[-1] / ticks[0])

        for tick in ticks:
            self.line([place(0, tick), place(last, tick)], "#ddd")
            self.text(left - 6, place(0, tick)[1] + 4, f"{tick:g}", "end")
        unit = 10.0 ** math.floor(math.log10(last / 2))
        spacing = next(unit * lead for lead in (1, 2, 5) if last < 6 * unit * lead)
        for index in range(int(last / spacing) + 1):
            self.text(place(index * spacing, ticks[0])[0], top + height + 16, f"{index * spacing:g}")
        for curve in curves:
            stretch: list[tuple[float, float]] = []
            for x, y in curve.points:
                if 0 < y < math.inf:
                    stretch.append(place(x, y))
                    continue
                self.line(stretch, curve.colour, 2, curve.dashed)
                self.text(*place(x, ticks[-1]), f'<tspan fill="{curve.colour}">×</tspan>')
                stretch = []
            self.line(stretch, curve.colour, 2, curve.dashed)
        self.text(left + width / 2, top - 12, labels[0])
        self.text(left + width / 2, top + height + 34, labels[1])
        self.text(left - 50, top + height / 2, labels[2], upright=True)
