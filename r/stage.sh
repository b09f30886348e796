#!/usr/bin/env bash
# Builds the library, and copies the package's source to BUILD/r-source with the way to that library.
#
#   r/stage.sh BUILD      BUILD is a configured build folder
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
build=$(realpath "$1")
source=$build/r-source

cmake --build "$build" --target ambidex
rm -rf "$source"
cp -r "$root/r" "$source"
mkdir "$source/tools"
cat >"$source/tools/ambidex.pc" <<END
Name: Ambidex
Description: The build that wrote this package
Version: $(sed -n 's/^Version: //p' "$source/DESCRIPTION")
Cflags: -I'$root/include'
Libs: -L'$build/lib' -Wl,-rpath,'$build/lib' -lambidex
END
