#!/usr/bin/env bash
# `ambidex --distributed` under mpirun, and the manual's examples for the shell and for C++.
#
#   commands_test.sh BUILD COMPILER
set -euo pipefail
build=$1 compiler=$2
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "failed at line $LINENO" >&2' ERR
cd "$work"
export PATH=$build/bin:$PATH AMBIDEX_DEVICE=cpu

matrix() { printf '%b' "$2" | ambidex convert - -o "$1" --quiet "${@:3}"; }
# A matrix of that shape, with small whole numbers and a heavy diagonal.
large() {
  awk -v m="$2" -v n="$3" 'BEGIN { for (i = 0; i < m; ++i) for (j = 0; j < n; ++j)
    printf "%d%s", (i * j + i + j) % 7 - 3 + 4 * n * (i == j), j + 1 < n ? "," : "\n" }' |
    ambidex convert - -o "$1" --quiet "${@:4}"
}
on() { timeout 120 mpirun --quiet -n "$1" ambidex "${@:2}" --distributed </dev/null; }

# The result is that of one process, to the digits that these well-conditioned matrices leave.
agrees() {
  on "$@" -o parts.npy --quiet
  ambidex "${@:2}" -o whole.npy --quiet
  cmp <(head -n 1 parts.npy) <(head -n 1 whole.npy)
  paste <(ambidex convert parts.npy -q | tr ' ' '\n') <(ambidex convert whole.npy -q | tr ' ' '\n') |
    awk '{ error = ($1 - $2) ^ 2 > error ? ($1 - $2) ^ 2 : error; size = $2 ^ 2 > size ? $2 ^ 2 : size }
         END { exit !(size > 0 && error <= 1e-27 * size) }'
}

# All ranks end with that status and one message, and the output stays as it was.
refuses() {
  local wanted=$1 words=$2 status=0
  echo old >kept.npy
  on 4 "${@:3}" 2>message || status=$?
  [[ $status == "$wanted" && $(wc -l <message) == 1 && $(<message) == "ambidex: "*"$words"* ]] ||
    { echo "status $status: $(<message)" >&2 && false; }
  [[ $(<kept.npy) == old && -z $(find . -name '.ambidex-*') ]]
}

large a.npy 131 131
large whole_numbers.npy 131 131 --dtype int32
large tall.npy 131 65
matrix singular.npy '1,2\n2,4\n'
matrix near.npy '1,1\n1,1.0000000000000002\n'
matrix skew.npy '2,1\n0,2\n'
matrix bytes.npy '100,100\n100,100\n' --dtype int8
head -c 1000 a.npy >short.npy

agrees 1 lstsq tall.npy a.npy
agrees 2 cholesky a.npy --upper
agrees 3 matmul whole_numbers.npy whole_numbers.npy
agrees 4 solve whole_numbers.npy tall.npy
# ScaLAPACK's products reach the drop-in BLAS, which here does every one itself.
LD_DEBUG=bindings LD_DEBUG_OUTPUT=bindings AMBIDEX_BLAS_FORCE=1 agrees 4 inv a.npy
grep -q "libscalapack.* to .*libambidex_blas.*\`dgemm_'" bindings.*
grep -q "libscalapack.* to .*libambidex_distributed.*\`pilaenv_'" bindings.*

refuses 1 'pivot in column 1 is exactly zero' inv singular.npy -o kept.npy
refuses 1 'Pass --allow-singular' solve near.npy skew.npy -o kept.npy
refuses 1 'not symmetric at (0, 1)' cholesky skew.npy -o kept.npy
refuses 1 'overflows int8 at (0, 0)' matmul bytes.npy bytes.npy -o kept.npy
refuses 2 'short.npy: its header declares shape (131, 131)' inv short.npy -o kept.npy
refuses 2 'Add -o FILE.npy' inv a.npy
refuses 2 "lu has no option '--distributed'" lu a.npy -o kept.npy

# One rank is killed while the new file is all but whole.
status=0
"$compiler" -shared -fPIC -x c - -o killer.so <<<'int raise(int); int fsync(int file) { return raise(9); }'
timeout 120 mpirun --quiet -n 3 ambidex inv a.npy -o kept.npy --distributed : \
  -n 1 env LD_PRELOAD=./killer.so ambidex inv a.npy -o kept.npy --distributed </dev/null || status=$?
[[ $status == 137 && $(<kept.npy) == old && -z $(find . -name '.ambidex-*') ]]

[[ $(ldd "$build/bin/ambidex" "$build/lib/libambidex.so") != *lib@(mpi|scalapack)* ]]

example() { awk -v start="\`\`\`$1" '/^```/ { is_within = $0 == start; next } is_within' "$root/docs/distributed.md"; }
without_times() { sed -E 's/ in [0-9.e+-]+ m?s/ in TIME/'; }
example console | sed -n 's/^\$ //p' | while IFS= read -r command; do
  echo "\$ $command"
  timeout 120 bash -c "$command" 2>&1 </dev/null
done | without_times | diff -u <(example console | without_times) -

# The C++ example is built as the manual says, against an installed package.
cmake --install "$build" --prefix installed >/dev/null
example cpp >program.cpp
printf 'cmake_minimum_required(VERSION 3.24)\nproject(program CXX)\nadd_executable(program program.cpp)\n' >CMakeLists.txt
example cmake >>CMakeLists.txt
cmake -B program-build -DCMAKE_PREFIX_PATH="$work/installed" -DCMAKE_CXX_COMPILER="$compiler" >/dev/null
cmake --build program-build >/dev/null
timeout 120 mpirun -n 2 program-build/program </dev/null
PATH=$work/installed/bin:$PATH on 1 inv a.npy -o parts.npy --quiet
