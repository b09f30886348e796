#!/usr/bin/env bash
# Checks the R package: R CMD check with the tests and the vignette, the manual's examples, lintr and clang-tidy.
#
#   r/ci.sh [BUILD]      BUILD is a configured build folder, by default build
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
build=$(realpath "${1:-build}")
work=$build/r-check
export LC_ALL=C.UTF-8 # In an ASCII locale, R CMD check asks for one that may not be installed.

r/stage.sh "$build"
rm -rf "$work"
mkdir -p "$work/src/contrib"
cd "$work"

# The package is installed twice, once for the vignette. Its objects come from ccache the second time.
unset CCACHE_BASEDIR
printf 'CXX20 = ccache g++\nCXX20FLAGS = -O0 -Wall -Werror\n' >Makevars
# R CMD check reads the index of each repository, so it gets one that is empty.
touch src/contrib/PACKAGES
echo 'options(repos = paste0("file://", Sys.getenv("EMPTY_REPOSITORY")))' >Rprofile
export R_MAKEVARS_USER=$work/Makevars R_PROFILE_USER=$work/Rprofile EMPTY_REPOSITORY=$work R_COMPILE_PKGS=0

R CMD build "$build/r-source"
R CMD check --no-manual --no-vignettes ambidex_*.tar.gz
grep -qx 'Status: OK' ambidex.Rcheck/00check.log

cd "$root"
export R_LIBS=$work/ambidex.Rcheck
sed -n '/^```r$/,/^```$/{/^```/!p}' docs/r.md | Rscript - >/dev/null
Rscript -e 'found <- lintr::lint_dir("r"); print(found); quit(status = length(found) > 0)'

cat >"$work/compile_commands.json" <<END
[{"directory": "$root", "file": "r/src/ambidex.cpp",
  "arguments": ["g++", "-std=c++20", "-Iinclude", "-isystem$(Rscript -e 'cat(R.home("include"))')",
                "-isystem$(Rscript -e 'cat(system.file("include", package = "cpp11"))')", "-c", "r/src/ambidex.cpp"]}]
END
tools/tidy "$work" r/src/ambidex.cpp
