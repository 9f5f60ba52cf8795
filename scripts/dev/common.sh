# Messages, and steps that are safe to interrupt and to run from several clones at once.

say() {
    printf 'dev: %s\n' "$*" >&2
}

die() {
    say "$@"
    exit 1
}

# locked FOLDER COMMAND...: runs the command while no other `dev` works in the folder.
locked() {
    mkdir -p "$1"
    (
        flock 9
        "${@:2}" 9>&-
    ) 9<"$1"
}

# provide CHECK INSTALL ARG...: runs `INSTALL ARG...` unless `CHECK ARG...` succeeds.
provide() {
    "$1" "${@:3}" || locked "$deps" install_if_still_missing "$@"
}

install_if_still_missing() {
    "$1" "${@:3}" || "$2" "${@:3}"
}

# The check of a step that leaves a file to say that it is done.
has_mark() {
    [[ -f $1 ]]
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        die "this failed: $*"
    }
}

# Prints the path of an empty folder under the downloads. Only the holder of their lock may call it.
empty_scratch() {
    rm -rf "$deps/scratch"
    mkdir "$deps/scratch"
    printf '%s\n' "$deps/scratch"
}
