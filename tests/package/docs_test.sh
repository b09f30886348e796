#!/usr/bin/env bash
# Runs the examples of the README and the manual, each on its own. A console block must also print what it
# shows, times apart. python/tests/test_docs.py runs those in Python.
#
#   docs_test.sh BUILD COMPILER
set -euo pipefail
build=$1 compiler=$2
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
ln -s "$build" build
export PATH=$build/bin:$PATH AMBIDEX_DEVICE=cpu

# Each block goes to a file that is named for its page, its line and its language.
awk '/^```/ { page = FILENAME; gsub(/.*\/|\.md$/, "", page)
              block = length($0) > 3 ? page "-" FNR "." substr($0, 4) : ""; next }
     block { print >block }' "$root/README.md" "$root"/docs/*.md
rm distributed-* # They need MPI, and tests/distributed runs them.

without_times() { sed -E 's/ in [0-9.e+-]+ m?s/ in TIME/'; }
for block in *.console; do
  sed -n 's/^\$ //p' "$block" | while IFS= read -r command; do
    echo "\$ $command"
    bash -c "$command" 2>&1 </dev/null
  done | without_times | diff -u <(without_times <"$block") -
done

run_program() {
  "$compiler" -std=c++20 -I"$root/include" -x c++ "$1" -L"$build/lib" -Wl,-rpath,"$build/lib" -lambidex -o program
  ./program
}
# One compilation serves all the fragments.
printf '#include <iostream>\n#include <ambidex/ambidex.hpp>\nnamespace ax = ambidex;\nint main() {\n' >fragments
for block in *.cpp; do
  if grep -q 'int main' "$block"; then
    run_program "$block"
  else
    printf '{\n#line 1 "%s"\n%s\n}\n' "$block" "$(<"$block")" >>fragments
  fi
done
echo '}' >>fragments
run_program fragments

[[ -d build/matlab/@gpuArray ]] || exit 0
for block in *.matlab; do
  # The suite of gpuArray installs the package, into a folder of its own.
  grep -q 'pkg install' "$block" || octave-cli --norc --no-history --path build/matlab "$block"
done
