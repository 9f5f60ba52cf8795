#!/usr/bin/env bash
# Writes the man page from the command's own help: manual.sh REPLAY OUTPUT
set -euo pipefail
replay=$1

# The help of a verb, or with none of the main job, as roff.
section() {
    "$replay" "$@" --help | sed -E '
        /^Other verbs/,$d
        /^Options:$/d
        s/\\/\\e/g
        s/^[.'\'']/\\\&&/
        s/^Usage: (.*)/\\fB\1\\fR/
        s/^$/.PP/
        s/^  (-[^ ]+(,? -[^ ]+)*( \[?[A-Z][^ ]*| \[force\] K=V)?) +/.TP\n\\fB\1\\fR\n/
        s/^ +//
        s/-/\\-/g'
}

{
    cat <<END
.TH REPLAY 1 "" "$("$replay" --version)"
.SH NAME
replay \- record, replay and compare compiles of RyuJIT, the .NET JIT
.SH DESCRIPTION
END
    section
    for verb in $("$replay" --help | sed -n '/^Other verbs/,$s/^  \([a-z]*\) .*/\1/p'); do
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
