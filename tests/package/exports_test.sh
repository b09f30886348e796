#!/usr/bin/env bash
# The library exports only what the public headers name, and the entry for the drop-in BLAS.
#
#   exports_test.sh LIBRARY
set -euo pipefail
headers=$(dirname "$0")/../../include

symbols=$(nm --dynamic --defined-only --demangle --format=just-symbols "$1" | grep -v ^ambidex_offload_)
grep -q '^ambidex::linalg::inv(' <<<"$symbols"

# Each part of a qualified name, without the arguments, must be a word of the headers.
strangers=$(sed -E 's/^(typeinfo( name)?|vtable) for //; s/\[abi:[a-z0-9]*\]//g; s/\(.*//' <<<"$symbols" |
  grep -oE '[A-Za-z_][A-Za-z_0-9]*' | sort -u |
  comm -23 - <(grep -rhoE '[A-Za-z_][A-Za-z_0-9]*' "$headers" | sort -u))
if [[ -n $strangers ]]; then
  printf 'Exported, but not in the public headers:\n%s\n' "$strangers" >&2
  exit 1
fi
