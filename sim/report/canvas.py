"""A small SVG canvas with axes. Pages embed it, and it opens alone as a file."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from markupsafe import Markup

# From Paul Tol's schemes for colour-blind readers.
COLOURS: tuple[str, ...] = (
    "#0077bb",
    "#ee7733",
    "#009988",
    "#cc3311",
    "#aa4499",
    "#33bbee",
    "#999933",
    "#332288",
)
COLOURS += ("#117733", "#882255", "#ee99aa", "#777777")
INK, MUTED, GRID = "#1d2733", "#5b6775", "#e3e7ec"
FONT_SIZE = 12
# Text cannot be measured here, so room is left for letters this wide.
LETTER = 6.6
LONGEST_LABEL = 72


class Axis(NamedTuple):
    """`share` takes a value to its place, from 0 to 1."""

    title: str
    share: Callable[[float], float]
    ticks: Sequence[tuple[float, str]]


def linear_axis(
    title: str, low: float, high: float, show: Callable[[float], str] = "{:,.10g}".format, step: float = 0
) -> Axis:
    """Ticks fall on multiples of `step`, by default a round one."""
    high = high if high > low else low + 1
    step = step or round_step(high - low)
    ticks = (n * step for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1))
    return Axis(title, lambda value: (value - low) / (high - low), [(tick, show(tick)) for tick in ticks])


def round_step(span: float) -> float:
    """1, 2 or 5 times a power of ten, which cuts `span` in at most six."""
    power = 10.0 ** math.floor(math.log10(span / 6))
    return next(power * factor for factor in (1, 2, 5, 10) if span <= 6 * power * factor)


def shorten(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "\N{HORIZONTAL ELLIPSIS}"


class Canvas:
    """A plot `height` tall, with margins inside `width` and its axis and legend below. Text is escaped."""

    def __init__(self, title: str, width: float, height: float, left: float = 64, right: float = 20) -> None:
        self.left, self.top, self.right, self.bottom = left, 12.0, width - right, 12.0 + height
        self._title, self._width, self._end = title, width, self.bottom + 44
        self._parts: list[Markup] = []

    def add(self, tag: str, content: str = "", *, tip: str = "", **attributes: object) -> None:
        """A `tip` shows under the pointer."""
        shown = {
            key: f"{value:.1f}" if isinstance(value, float) else value for key, value in attributes.items()
        }
        pairs = Markup("").join(Markup(' {}="{}"').format(key.replace("_", "-"), shown[key]) for key in shown)
        inner = Markup("<title>{}</title>").format(tip) if tip else ""
        self._parts.append(Markup("<{0}{1}>{2}{3}</{0}>").format(tag, pairs, content, inner))

    def text(self, x: float, y: float, words: str, anchor: str = "middle", **style: str) -> None:
        self.add("text", words, x=x, y=y + 4, text_anchor=anchor, **{"fill": MUTED} | style)

    def line(self, places: Iterable[tuple[float, float]], label: str, colour: str) -> None:
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
        self.add("polyline", tip=label, points=points, fill="none", stroke=colour, stroke_width=2)

    def x(self, axis: Axis, value: float) -> float:
        return self.left + axis.share(value) * (self.right - self.left)

    def y(self, axis: Axis, value: float) -> float:
        return self.bottom - axis.share(value) * (self.bottom - self.top)

    def across(self, axis: Axis, grid: bool = False) -> None:
        for value, label in axis.ticks:
            x = self.x(axis, value)
            self.add(
                "line", x1=x, x2=x, y1=self.top if grid else self.bottom, y2=self.bottom + 4, stroke=GRID
            )
            self.text(x, self.bottom + 13, label)
        self.text((self.left + self.right) / 2, self.bottom + 31, axis.title)

    def up(self, axis: Axis) -> None:
        for value, label in axis.ticks:
            y = self.y(axis, value)
            self.add("line", x1=self.left, x2=self.right, y1=y, y2=y, stroke=GRID)
            self.text(self.left - 6, y, label, "end")
        self.text(-(self.top + self.bottom) / 2, 9, axis.title, transform="rotate(-90)")

    def legend(self, entries: Iterable[tuple[str, str]]) -> None:
        """Labels and their colours, in rows under the plot."""
        x, self._end = 8.0, self._end + 20
        for label, colour in entries:
            room = 32 + LETTER * len(shorten(label))
            if x > 8 and x + room > self._width:
                x, self._end = 8.0, self._end + 18
            self.add("rect", x=x, y=self._end - 17, width=10, height=10, rx=2, fill=colour)
            self.text(x + 15, self._end - 12, shorten(label), "start", fill=INK)
            x += room

    def svg(self) -> Markup:
        return Markup(
            '<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{}" viewBox="0 0 {:.0f} {:.0f}" '
            'font-family="system-ui, sans-serif" font-size="{}">'
            '<rect width="100%" height="100%" fill="#fff"/>{}</svg>'
        ).format(self._title, self._width, self._end, FONT_SIZE, Markup("").join(self._parts))
