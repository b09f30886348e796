#!/usr/bin/env bash
# Runs the examples of manual pages. A console block must print what it shows, times apart, and the C++ blocks
# of a page must run as the body of one program.
#
#   docs_test.sh BUILD COMPILER PAGE...
set -euo pipefail
build=$1 compiler=$2
shift 2
include=$(realpath "$(dirname "$0")/../../include")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export PATH=$build/bin:$PATH AMBIDEX_DEVICE=cpu

blocks() { awk -v opening='```'"$1" '/^```/ { inside = $0 == opening; next } inside' "$2"; }
without_times() { sed -E 's/ in [0-9.e+-]+ m?s/ in TIME/'; }

for page in "$@"; do
  blocks console "$page" | without_times >shown
  [[ -s shown ]]
  sed -n 's/^\$ //p' shown | while IFS= read -r command; do
    echo "\$ $command"
    bash -c "$command" 2>&1 </dev/null
  done | without_times | diff -u shown -

  [[ -n $(blocks cpp "$page") ]] || continue
  printf '#include <ambidex/ambidex.hpp>\nint main() {\n%s\n}\n' "$(blocks cpp "$page")" >page.cpp
  "$compiler" -std=c++20 -I"$include" page.cpp -L"$build/lib" -Wl,-rpath,"$build/lib" -lambidex -o page
  ./page
done
