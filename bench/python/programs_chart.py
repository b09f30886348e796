"""Draws each program's speed beside NumPy's, with a panel for each file that programs.py wrote.

python bench/python/programs_chart.py CHART.svg TIMES.json [TIMES.json ...]
"""

import argparse
import json
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

LOOKS = {"ambidex.numpy": ("Ambidex", "#0072b2", "o"), "cupy": ("CuPy", "#e69f00", "D")}
Times = dict[str, dict[str, dict[str, float]]]


def draw(axes: Axes, seconds: Times, order: list[str]) -> None:
    axes.axvline(1, color="#444444", linewidth=1, label="NumPy")
    for module, (label, colour, marker) in LOOKS.items():
        if names := [name for name in order if name in seconds.get(module, {})]:
            speeds = [seconds["numpy"][name]["best"] / seconds[module][name]["best"] for name in names]
            axes.scatter(speeds, [order.index(name) for name in names], c=colour, marker=marker, label=label)
    axes.set(xscale="log", xlabel="speed, as a multiple of NumPy's", axisbelow=True)
    axes.set_yticks(range(len(order)), [name.replace("_", " ") for name in order])
    axes.xaxis.set_major_formatter("{x:g}")
    least, most = axes.get_xlim()
    labelled_digits = "235" if most < 100 * least else ""
    axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in labelled_digits else "")
    axes.grid(color="#e4e4e4")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chart", type=Path)
    parser.add_argument("times", type=Path, nargs="+")
    options = parser.parse_args()
    runs = [json.loads(path.read_text()) for path in options.times]
    first = runs[0]["seconds"]
    ours = first["ambidex.numpy"]
    order = sorted(ours, key=lambda name: first["numpy"][name]["best"] / ours[name]["best"])
    figure = Figure((2 + 3.6 * len(runs), 1.2 + 0.22 * len(order)), layout="constrained")
    panels = figure.subplots(1, len(runs), sharey=True, squeeze=False)[0]
    for axes, run in zip(panels, runs, strict=True):
        draw(axes, run["seconds"], order)
        axes.set_title(f"{run['size'].capitalize()} inputs")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "programs"}):
        figure.savefig(options.chart, metadata={"Date": None} if options.chart.suffix == ".svg" else {})


if __name__ == "__main__":
    main()
