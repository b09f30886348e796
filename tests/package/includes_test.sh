#!/usr/bin/env bash
# tools/check-includes must accept includes that run the right way, and refuse the others.
set -euo pipefail
check=$(realpath "$(dirname "$0")/../../tools/check-includes")

expect() {
  local wanted=$1 folder=$2 header=$3 root status=0
  root=$(mktemp -d)
  mkdir -p "$root/include" "$root/$folder"
  echo "#include $header" >"$root/$folder/a.hpp"
  "$check" "$root" >/dev/null 2>&1 || status=$?
  rm -rf "$root"
  ((status == wanted)) || { echo "$header in $folder: status $status, expected $wanted" >&2; exit 1; }
}

expect 0 src/engine '"cpu/runtime/threads.hpp"'
expect 0 src/cuda '"ambidex/error.hpp"'
expect 0 cli '"ambidex/ambidex.hpp"'
expect 1 src/base '"backend/status.hpp"'
expect 1 src/cpu '"ambidex/array.hpp"'
expect 1 src/cuda '"cpu/runtime/threads.hpp"'
expect 1 src/engine '"../ops/operands.hpp"'
expect 1 src/engine/schedule '"engine/runtime/runtime.hpp"'
expect 1 cli '<base/text.hpp>'
expect 1 include '<fmt/core.h>'
