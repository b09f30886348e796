# Shortcuts over CMake's presets. Each first installs any Debian or Ubuntu packages that are missing.
#
#   make         the library, the command line and the examples, optimised, in build/; gpuArray too with Octave
#   make demo    multiplies and inverts a matrix on each device
#   make octave  installs Octave, and builds gpuArray in build/matlab and as a package for `pkg install`
#   make test    builds and runs the tests
#   make lint    checks the format, the order of includes, and clang-tidy's findings

.PHONY: all demo octave test lint clean packages

all: build/build.ninja
	@cmake --build --preset release --target ambidex_products

demo: all
	@build/bin/example_demo

octave:
	@tools/install-packages build octave
	@cmake --preset release
	@cmake --build --preset release --target ambidex_octave ambidex_octave_package

test: build/build.ninja
	@cmake --build --preset release
	@ctest --preset release

lint: build/build.ninja
	@tools/install-packages lint
	@tools/lint

clean:
	rm -rf build build-developer build-sanitizers build-fuzz

build/build.ninja: | packages
	@cmake --preset release

packages:
	@tools/install-packages build
