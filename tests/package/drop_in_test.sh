#!/usr/bin/env bash
# The drop-in BLAS under other programs: the reference testers with every call forced through it, and each way
# in which a program may reach its BLAS. With AMBIDEX_DEVICE=gpu the calls run on the GPU.
#
#   drop_in_test.sh BUILD [TESTERS]      TESTERS holds Debian's folders blas/ and lapack/
set -euo pipefail
build=$(realpath "$1")
testers=$(realpath "${2:-/usr/lib/$(uname -m)-linux-gnu}")
ambidex=$build/bin/ambidex
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
  echo "$1" >&2
  tail -n 30 output report >&2
  exit 1
}

# Runs a program with every call forced, and requires that the core did some calls of each routine in $1.
forced() {
  local routines=$1 routine
  shift
  "$ambidex" run --force --report -- "$@" >output 2>report || fail "$* failed"
  for routine in $routines; do
    awk -v name="$routine" '$1 == name && $3 + $4 > 0 { found = 1 } END { exit !found }' report ||
      fail "$routine never reached the core in $*"
  done
}

# The testers exit with 0 whatever they find.
passed() {
  ! grep -iE 'fail|suspect|fatal|\*\*\*' "$2" || fail "$2 has failures"
  (($(grep -ci passed "$2") >= $1)) || fail "$2 is incomplete"
}

# The CBLAS testers link only with the reference libraries.
# Debian 12's OpenBLAS fails LAPACK's test of slatrs3 by itself.
on_reference=(env LD_LIBRARY_PATH="$testers/blas:$testers/lapack:${LD_LIBRARY_PATH:-}")
for type in s d c z; do
  products="${type}gemm ${type}syrk ${type}trsm"
  forced "$products" "$testers/blas/xblat3$type" <"$testers/blas/${type}blat3.in"
  passed 12 "${type}blat3.out"
  forced "$products" "${on_reference[@]}" "$testers/blas/x${type}cblat3" <"$testers/blas/${type}in3"
  passed 18 output
  # The settings, and the general, positive definite and triangular matrices.
  { head -n 16 "$testers/lapack/${type}test.in" && grep -E '^.(GE|PO|TR) ' "$testers/lapack/${type}test.in"; } >input
  forced "${type}getrf ${type}gesv ${type}getri ${type}potrf" "${on_reference[@]}" \
    "$testers/lapack/xlintst$type" <input
  passed 10 output
done

cat >product.c <<'END'
#include <math.h>
void dgemm_();
int product(void) {  /* With beta = 0 the NaN is not read, and the row between the columns is left alone. */
  const int two = 2, three = 3;
  const double one = 1, zero = 0, a[] = {1, 2, 3, 4};
  double c[] = {NAN, NAN, -1, NAN, NAN};
  dgemm_("n", "t", &two, &two, &two, &one, a, &two, a, &two, &zero, c, &three);
  return !(c[0] == 10 && c[1] == 14 && c[2] == -1 && c[3] == 14 && c[4] == 20);
}
END
echo 'int product(void); int main(void) { return product(); }' >linked.c
cc linked.c product.c -o linked -L"$build/lib" -Wl,-rpath,"$build/lib" -lambidex_blas
./linked || fail "a program that links only the drop-in is wrong"
forced dgemm ./linked

# A module with a BLAS of its own, outside the global scope. That one has 64-bit integers, and marks its result.
cat >wide.c <<'END'
void dscal_(const long* n, const double* factor, double* x) { for (long i = 0; i < *n; ++i) x[i] *= *factor; }
void dgemm_(void* ta, void* tb, void* m, void* n, void* k, void* alpha, void* a, void* lda, void* b, void* ldb,
            void* beta, double* c) { c[0] = 10, c[1] = c[3] = 14, c[4] = 20; __builtin_puts("wide"); }
END
cat >host.c <<'END'
#include <dlfcn.h>
int main(int count, char** words) { return ((int (*)(void))dlsym(dlopen(words[1], RTLD_NOW), "product"))(); }
END
cc host.c -o host -ldl
cc -shared -fPIC wide.c -o libwide.so
cc -shared -fPIC product.c -o wide_module.so "$work/libwide.so"
cc -shared -fPIC product.c -o module.so "$testers/blas/libblas.so.3"
forced dgemm ./host ./module.so
forced "" ./host ./wide_module.so
grep -q wide output || fail "a module's own BLAS was passed over"
grep -q '64-bit integers' report || fail "64-bit integers went unnoticed"

# The library's own calls do not come back to it.
awk 'BEGIN { for (i = 1; i <= 300; ++i) for (j = 1; j <= 300; ++j) printf "%g%s", i == j ? 300 : sin(i * j), j < 300 ? "," : "\n" }' >a.csv
forced "" "$ambidex" lu a.csv --check --device cpu -o lu.npy
grep -q 'no BLAS or LAPACK call was intercepted' report || fail "the library's own calls were intercepted"

mkdir 'with space'
cp -P "$build"/lib/libambidex{,_blas}.so* 'with space'
for module in "$build"/lib/libambidex_cuda.so*; do [[ ! -e $module ]] || ln -s "$module" 'with space'; done
LD_LIBRARY_PATH="$work/with space:${LD_LIBRARY_PATH:-}" forced dgemm ./host ./module.so

ends_with() {
  local expected=$1 status=0
  shift
  "$ambidex" run "$@" >output 2>report || status=$?
  ((status == expected)) || fail "run $* gave $status, not $expected"
}
ends_with 7 sh -c 'exit 7'
ends_with 7 --report -- sh -c 'exit 7'
ends_with 143 --report -- sh -c 'kill $$'
ends_with 127 -- ./absent
ends_with 2 --report
