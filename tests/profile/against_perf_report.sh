#!/usr/bin/env bash
# against_perf_report.sh PROFILE_REPORT COMMAND...: a .NET program's counts by method must equal those of perf report.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
# perf report cannot name code under W^X.
DOTNET_PerfMapEnabled=3 DOTNET_EnableWriteXorExecute=0 perf record -q -e cpu-clock -o "$work/data" -- "${@:2}" >/dev/null
perf script -i "$work/data" >"$work/trace"
mapfile -t maps < <(grep -o '/tmp/perf-[0-9]*\.map' "$work/trace" | sort -u)
"$1" "$work/trace" "${maps[@]}" | cut -f1,4 | sort -rn >"$work/ours"
perf report -i "$work/data" -n --stdio --sort dso,sym |
    sed -nE 's/^ *[0-9.]+% +([0-9]+) +\[JIT\] tid [0-9]+ +\[\.\] (.*\)\[[A-Za-z0-9]+\]) *$/\1\t\2/p' | sort -rn |
    diff "$work/ours" -
cat "$work/ours"
