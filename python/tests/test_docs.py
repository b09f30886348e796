"""Each Python example of the README and the manual runs on its own."""

import re
from pathlib import Path

import pytest

import ambidex as ax

ROOT = Path(__file__).parents[2]
EXAMPLES = {
    f"{page.stem}-{number}": source
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if page.name != "distributed.md"  # test_distributed.py and test_dask.py start its processes.
    for number, source in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S), 1
    )
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name, request):
    if "import torch" in EXAMPLES[name]:
        request.getfixturevalue("gpu")
        pytest.importorskip("torch")
    names = {"ax": ax}
    exec(EXAMPLES[name], names)
    results = [value for value in names.values() if isinstance(value, ax.Array)]
    assert all(ax.all(ax.isfinite(result)) for result in results)
