#!/usr/bin/env bash
# Writes the man page from the command's own help: manual.sh REPLAY OUTPUT
set -euo pipefail
replay=$1
mapfile -t verbs < <("$replay" --help | sed -n '/^Other verbs/,$s/^  \([a-z]*\) .*/\1/p')

# The help of a verb, or with none of the main job, as roff.
section() {
    "$replay" "$@" --help | sed -E '
        /^Other verbs/,$d
        /^Options:$/d
        /^  --help/d
        s/\\/\\e/g
        s/^[.'\'']/\\\&&/
        s/^Usage: (.*)/\\fB\1\\fR/
        s/^$/.PP/
        s/^  (-[^ ]+( [^ ]+)*)  +/.TP\n\\fB\1\\fR\n/
        s/^ +//
        s/-/\\-/g' | sed -z 's/\.PP\n\(\.TP\|$\)/\1/g'
}

{
    cat <<END
.TH REPLAY 1 $(date --utc --date "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}" +%F) "$("$replay" --version)"
.nh
.ad l
.SH NAME
replay \- record, replay and compare compiles of RyuJIT, the .NET JIT
.SH SYNOPSIS
END
    echo .nf
    for verb in "" "${verbs[@]}"; do
        section ${verb:+"$verb"} | sed -n 1p
    done
    printf '%s\n' '\fBreplay [VERB] \-\-help\fR' '\fBreplay \-\-version\fR' .fi '.SH DESCRIPTION'
    section
    for verb in "${verbs[@]}"; do
        echo ".SH ${verb^^}"
        section "$verb"
    done
    cat <<'END'
.SH ENVIRONMENT
.TP
.BR DOTNET_ "\fIname\fR, " COMPlus_\fIname\fR
A setting for both sides, where no option or recorded value gives one.
.TP
.B REPLAY_CACHE
The folder for the base side's results; by default, replay under XDG_CACHE_HOME or ~/.cache.
.TP
.B REPLAY_CACHE_MB
The limit on that folder's size; 512 by default.
.SH SEE ALSO
The manual in share/doc/replay, beside this page's share/man.
END
} >"$2"
