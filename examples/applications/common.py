"""What the applications share: timing, self-checks and pictures. AMBIDEX_DEVICE pins their device."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

import ambidex as ax


@contextmanager
def timed(activity: str) -> Iterator[None]:
    """The block should end by reading or evaluating its results."""
    start = time.perf_counter()
    yield
    print(f"{activity}: {time.perf_counter() - start:.3g} s")


def check(claim: str, error: ax.Array | float, allowed: float) -> None:
    if not float(error) <= allowed:
        sys.exit(f"check failed: {claim}: {float(error):.3g} is above {allowed:.3g}")
    print(f"check passed: {claim}: {float(error):.3g}")


def load_table(path: str, columns: int | None = None) -> ax.Array:
    try:
        table = ax.load(path).astype(ax.float64)
    except OSError as error:
        sys.exit(str(error))
    if table.ndim != 2 or table.size == 0 or columns not in (None, table.shape[1]):
        sys.exit(
            f"{path}: expected a table{f' of {columns} columns' if columns else ''}, not shape {table.shape}"
        )
    if not ax.all(ax.isfinite(table)):
        sys.exit(f"{path}: the table holds NaN or Inf")
    return table


@contextmanager
def picture(path: str, title: str, x_label: str, y_label: str) -> Iterator[Any]:
    """Matplotlib axes, which are saved at the end of the block. Only pictures need that package."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5, 4), layout="constrained")
    yield figure.add_subplot(title=title, xlabel=x_label, ylabel=y_label)
    figure.savefig(path, dpi=80)


def show_field(axes: Any, field: ax.Array, extent: tuple[float, ...], label: str, **style: Any) -> None:
    """Rows run up the picture."""
    image = axes.imshow(np.asarray(field), origin="lower", extent=extent, **style)
    axes.figure.colorbar(image, label=label)
