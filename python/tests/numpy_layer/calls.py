"""Calls of every native name, as text that runs under NumPy and under Ambidex.

The variables have the element type under test, except where their names say otherwise:

    a, b    arrays of one shape and any rank        v, w   vectors of one length        u   a shorter vector
    m, n    matrices of one shape                   s      a well-conditioned square    t   three axes
    mask    booleans with the shape of a            idx    positions in v               real   float64, as v

A call that changes an argument is followed by that argument, as in `f(a), a`.
"""

from pathlib import Path

REDUCED = ["a", "a, -1", "m, axis=0, keepdims=True", "t, (0, 2)", "a, None, keepdims=True"]
SCANNED = ["a", "m, 0", "t, axis=-1", "v, 3"]

# Each name with each list of arguments. Factors have magnitude 1, since NumPy's products overflow.
FAMILIES = {
    "array asarray asanyarray ascontiguousarray asfortranarray asarray_chkfinite": [
        "a",
        "a, float if a.dtype.kind != 'c' else complex",
        "[v, w]",
        "a.tolist()",
        "3",
    ],
    "array copy zeros_like asarray": [f"a, order='{order}'" for order in "CFAK"],
    "zeros ones": ["5", "a.shape, a.dtype", "m.shape, order='F'", "-1"],
    "sum min max amin amax all any mean var std ptp count_nonzero median average": REDUCED,
    "nansum nanmin nanmax nanmean nanvar nanstd nanmedian": REDUCED,
    "argmin argmax nanargmin nanargmax cumsum nancumsum": SCANNED,
    "prod nanprod cumprod nancumprod": ["u", "m[:9], 0", "np.where(a, 1, -1)", "v, 3"],
    "quantile nanquantile percentile nanpercentile": [
        "a, 0.3",
        "m, [0.1, 1], 0",
        "t, 0.5, (0, 2), keepdims=True",
        "v, 101",
    ],
    "fft.fft fft.ifft fft.rfft fft.irfft fft.hfft fft.ihfft": ["v", "m, 5, 0, 'ortho'"],
    "fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2 fft.fftn fft.ifftn fft.rfftn fft.irfftn": [
        "t",
        "t, (4, 3), (0, 2), 'forward'",
    ],
}

CALLS = [
    f"np.{name}({arguments})"
    for names, lists in FAMILIES.items()
    for name in names.split()
    for arguments in lists
]
for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
    CALLS += line.split(" | ") if line and line[0] != "#" else []
