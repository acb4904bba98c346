"""Draws compile time against executed instructions, for each level of each compiler."""

from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullFormatter

# Where each label stands from its point, since the optimizing levels lie close together.
LABEL_OFFSETS = {"O0": (0, 8), "O1": (-16, 4), "O2": (0, -15), "O3": (16, -4), "Os": (0, 8)}


@dataclass(frozen=True)
class Point:
    level: str
    seconds: float
    executed: float
    """Over those of LLVM's -O2."""


def draw(compilers: dict[str, list[Point]], path: Path) -> None:
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log")
    for (name, points), marker in zip(compilers.items(), "os", strict=True):
        axes.scatter(
            [point.seconds for point in points], [point.executed for point in points], marker=marker, label=name
        )
        for point in points:
            place, offset = (point.seconds, point.executed), LABEL_OFFSETS[point.level]
            axes.annotate(f"-{point.level}", place, offset, textcoords="offset points", ha="center", fontsize=9)
    axes.set(xlabel="CPU seconds to compile", ylabel="Executed instructions, over LLVM -O2's")
    axes.set_yticks([1, 1.5, 2, 3, 4])
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(FormatStrFormatter("%g"))
        axis.set_minor_formatter(NullFormatter())
    axes.margins(0.12)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)
