#!/usr/bin/env bash
# `ambidex tune` and `ambidex bench` from end to end. $1 is the program.
set -euo pipefail
ambidex=$1
released=$(realpath "$(dirname "$0")/../released")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
unset AMBIDEX_PROFILE
export XDG_CONFIG_HOME=$folder/settings

"$ambidex" tune >tune.txt
grep -q "CPU: memory" tune.txt
"$ambidex" info 2>warnings.txt | grep -q "$XDG_CONFIG_HOME/ambidex/profile.json"
[[ ! -s warnings.txt ]]

"$ambidex" bench --quick -o a.html --json a.json --csv a.csv >a.txt
for words in "What to run where" "Measured on 2" spread "serial loop" "serial Gauss-Jordan" "host memory" "Thread scaling"; do grep -q "$words" a.txt; done
(($(grep -c '<svg' a.html) >= 18))
(($(grep -c -E 'https?:|<script|src=' a.html || true) == 0))
grep -q ',257,' a.csv

cp a.json b.json
"$ambidex" bench --compare a.json b.json -o both.html >/dev/null
grep -q '(b.json): CPU' both.html

"$ambidex" bench --compare "$released/bench.json" -o released.html --csv released.csv | true
grep -q 'NVIDIA H200' released.html
(($(wc -l <released.csv) == 1 + $(grep -c '"group"' "$released/bench.json")))

refuses() { "$ambidex" bench "$@" 2>/dev/null && exit 1 || (($? == 2)); }
refuses --compare a.csv
refuses --compare a.json -o a.json
refuses --quick -o no/such/folder/a.html
refuses --slow
cmp a.json b.json
