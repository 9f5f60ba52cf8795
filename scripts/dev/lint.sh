# The linters. Each takes the files of its kind; all of them run, and any finding fails the command.

project_files() {
    find . \( -path ./build -o -path ./.git -o -path ./.deps -o -samefile "$deps" \) -prune -o -type f -printf '%P\n' |
        sort
}

lint_format() {
    clang-format-14 --dry-run --Werror "$@"
}

# Checks the largest files first, so that the cores finish together. The analyzer's budget bounds each function's time.
lint_tidy() {
    # tests/fixtures/next_release compiles against generated headers.
    python3 tests/e2e/helpers/next_release.py build/lint/next_release
    stat --format '%s %n' -- "$@" | sort --numeric-sort --reverse | cut --delimiter ' ' --fields 2- |
        xargs --delimiter '\n' --max-args 1 --max-procs "$(nproc)" clang-tidy-14 -p build/lint --quiet \
            --extra-arg={-Wno-unknown-warning-option,-fno-caret-diagnostics,-isystem"$root"/build/lint/next_release} \
            --extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=20000}
}

lint_layers() {
    python3 scripts/dev/check_layers.py "$@"
}

# The parts of `dev` share variables, so they are checked as one program, through it.
lint_shell() {
    shellcheck --shell bash --external-sources --check-sourced "$@"
}

lint_python() {
    python3 -m flake8 "$@"
}

# run_linter NAME PATTERN FILE...: runs lint_NAME on the files that match the regular expression.
run_linter() {
    local files
    mapfile -t files < <(printf '%s\n' "${@:3}" | grep -E "$2" | sort -u)
    ((${#files[@]} == 0)) || "lint_$1" "${files[@]}" || failed_linters+=("$1")
}

command_lint() {
    local file files=() failed_linters=()
    for file; do
        [[ -f $file ]] || die "cannot lint $file: it is not a file"
        files+=("$(realpath --relative-to "$root" -- "$file")")
    done
    need_lint_tools
    enter_test_environment
    cd "$root" || exit
    (($#)) || mapfile -t files < <(project_files)
    locked build/lint configure build/lint
    run_linter format '\.(c|cpp|h)$' "${files[@]}"
    run_linter layers '\.(c|cpp|h)$' "${files[@]}"
    run_linter shell '\.(sh|bash)$|^dev$|^\.ci/run$' "${files[@]/#scripts\/dev\/*.sh/dev}"
    run_linter python '\.py$' "${files[@]}"
    run_linter tidy '\.(c|cpp)$' "${files[@]}"
    ((${#failed_linters[@]} == 0)) || die "these checks failed: ${failed_linters[*]}"
    say "no findings in ${#files[@]} files"
}
