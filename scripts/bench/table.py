"""The lines of the result, their targets, and the Markdown table that shows them."""

import operator
from dataclasses import dataclass

RELATIONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt, "over": operator.gt}
HEADINGS = ("work", "measure", "earviz", "peer", "ratio", "target", "result")


@dataclass(frozen=True)
class Target:
    relation: str  # a key of RELATIONS
    bound: float

    def holds(self, value: float) -> bool:
        return bool(RELATIONS[self.relation](value, self.bound))


@dataclass(frozen=True)
class Absent:
    """Stands for something that this machine lacks."""

    remedy: str


@dataclass(frozen=True)
class Line:
    work: str
    measure: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None  # None without a target, or without the figure that it needs


def number(value: float) -> str:
    """Three significant digits, and never an exponent."""
    decimals = next((places for places in range(5) if value * 10**places >= 99.95), 4) if value else 0
    return f"{value:.{decimals}f}"


def compare(ours: float, theirs: float) -> str:
    return f"{number(theirs / ours)}x less" if ours <= theirs else f"{number(ours / theirs)}x more"


@dataclass(frozen=True)
class Figure:
    """One of earviz's figures. Less is better."""

    work: str
    measure: str
    value: float
    unit: str

    def _text(self, value: float) -> str:
        return f"{number(value)} {self.unit}".rstrip()

    def _line(self, peer: str, ratio: str, target: str, met: bool | None) -> Line:
        return Line(self.work, self.measure, self._text(self.value), peer, ratio, target, met)

    def alone(self, target: Target | None = None, beside: tuple[str, float] | None = None) -> Line:
        """The target bounds the figure itself. `beside` names another figure, shown for comparison."""
        peer = f"{beside[0]} {self._text(beside[1])}" if beside else ""
        ratio = compare(self.value, beside[1]) if beside else ""
        if not target:
            return self._line(peer, ratio, "", None)
        wanted = f"{target.relation} {target.bound:g} {self.unit}".rstrip()
        return self._line(peer, ratio, wanted, target.holds(self.value))

    def less_than(self, name: str, theirs: float | Absent, target: Target) -> Line:
        """The target bounds the peer's figure divided by this one."""
        wanted = f"{target.relation} {target.bound:g}x less"
        if isinstance(theirs, Absent):
            return self._line(theirs.remedy, "", wanted, None)
        ratio = theirs / self.value
        return self._line(
            f"{name} {self._text(theirs)}", compare(self.value, theirs), wanted, target.holds(ratio)
        )

    def times(self, name: str, theirs: float, target: Target) -> Line:
        """The target bounds this figure divided by the other."""
        ratio = self.value / theirs
        wanted = f"{target.relation} {target.bound:g}x"
        return self._line(f"{name} {self._text(theirs)}", f"{number(ratio)}x", wanted, target.holds(ratio))


def not_run(work: str, absent: Absent) -> Line:
    return Line(work, "", "not run", absent.remedy)


def cells(line: Line) -> tuple[str, ...]:
    result = {True: "met", False: "MISSED", None: "not judged" if line.target else ""}[line.met]
    return (line.work, line.measure, line.ours, line.peer, line.ratio, line.target, result)


def render(lines: list[Line], aligned: bool) -> str:
    """Without alignment, it has the form of the table in docs/performance.md."""
    rows = [HEADINGS, *map(cells, lines)]
    rows[1:] = [
        ("", *row[1:]) if row[0] == above[0] else row for above, row in zip(rows, rows[1:], strict=False)
    ]
    if not aligned:
        heading, *others = ("|" + "".join(f" {cell} |" if cell else " |" for cell in row) for row in rows)
        return "\n".join([heading, "|---" * len(HEADINGS) + "|", *others])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, tuple("-" * width for width in widths))
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
