#!/usr/bin/env bash
# against_profgen.sh PROFILE_STEPS LLVM_PROFGEN: both must find the same ranges in a single-stepped execution.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
"$1" -inside >"$work/trace" 2>"$work/ranges"
sort "$work/ranges" | uniq -c | awk '{ print $2 ":" $1 }' | sort >"$work/ours"
"$2" --binary "$1" --perfscript "$work/trace" --skip-symbolization --use-offset=0 --output "$work/all"
# To llvm-profgen the whole binary is internal; only the section "traced" is compared.
start=$((16#$(nm "$1" | awk '$3 == "__start_traced" { print $1 }')))
stop=$((16#$(nm "$1" | awk '$3 == "__stop_traced" { print $1 }')))
grep -E '^[0-9a-f]+-[0-9a-f]+:' "$work/all" | while IFS=- read -r first rest; do
    if ((16#$first >= start && 16#$first < stop)); then echo "$first-$rest"; fi
done | sort | diff "$work/ours" -
grep . "$work/ours"
