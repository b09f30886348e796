#!/usr/bin/env bash
# What tools/check-wheel runs in the new system: the README's examples, the command, and each module.
set -euo pipefail
trap 'echo "failed at line $LINENO" >&2' ERR
cd "$(dirname "$0")"
[[ -z $(command -v cc c++ nvcc || true) && ! $(ldconfig -p) =~ blas|lapack|cuda ]]

python3 -m venv environment
PATH=$PWD/environment/bin:$PATH
time pip install --quiet --disable-pip-version-check --no-index --find-links wheels ambidex

for example in readme_*.py; do python "$example"; done
printf 'import numpy as np\nassert "ambidex" in type(np.ones(3)).__module__\n' >script.py
python -m ambidex script.py

ambidex --version
printf '0,2\n4,0\n' >matrix.csv
ambidex inv matrix.csv -o inverse.csv --check
[[ $(cat inverse.csv) == $'0.0,0.25\n0.5,0.0' ]]

python - <<'END'
import numpy as np
import ambidex as ax

assert ax.info().blas.startswith("OpenBLAS"), ax.info().blas
assert ax.load("version73.mat").tolist() == [[1, 2, 3], [4, 5, 6]]
assert ax.fft.fft(ax.ones(4)).tolist() == [4, 0, 0, 0]

a = np.random.default_rng(1).normal(size=(300, 300))
x = np.asarray(ax.sparse.linalg.spsolve(ax.sparse.csr_array(ax.asarray(a)), ax.ones(300)))
assert np.allclose(a @ x, 1)
assert np.allclose(np.asarray(ax.linalg.inv(ax.asarray(a))) @ a, np.eye(300))
END
echo "The wheel works."
