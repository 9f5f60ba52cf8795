# The commands that build, and that run what was built.

# configure FOLDER OPTION...
configure() {
    local options=("-DCMAKE_PREFIX_PATH=$deps/capstone")
    if [[ -d $unpacked ]]; then
        # The programs then find unpacked libraries, and those that these need, outside `dev` too.
        options+=("-DCMAKE_BUILD_RPATH=$unpacked_libraries" "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--disable-new-dtags")
    fi
    quietly cmake -S "$root" -B "$1" -G Ninja "${options[@]}" "${@:2}"
}

configure_and_build() {
    configure "$@"
    cmake --build "$1" --parallel "$(nproc)"
}

# build FOLDER OPTION...
build() {
    locked "$1" configure_and_build "$@"
}

command_build() {
    need_build_tools
    build "$root/build" -DBUILD_TESTING=OFF
}

command_test() {
    need_test_tools
    export REPLAY_BUILD=$root/build/sanitized REPLAY_RELEASE_BUILD=$root/build
    enter_test_environment
    build "$REPLAY_RELEASE_BUILD" -DBUILD_TESTING=ON
    build "$REPLAY_BUILD" -DREPLAY_SANITIZE=ON
    cd "$root" || exit
    ctest --test-dir "$REPLAY_BUILD" --parallel "$(nproc)" --output-on-failure --no-tests=error
    python3 -m pytest --numprocesses "$(nproc)" "$@"
}

command_bench() {
    need_test_tools
    [[ ${1:-} != soak ]] || need_soak_programs
    export REPLAY_BUILD=$root/build REPLAY_RELEASE_BUILD=$root/build
    enter_test_environment
    build "$REPLAY_RELEASE_BUILD" -DBUILD_TESTING=ON >&2
    exec python3 "$root/tests/bench/bench.py" "$@"
}

command_run() {
    (($#)) || die "run needs a command, as in: ./dev run python3 -m pytest -k record"
    need_test_tools
    enter_test_environment
    exec "$@"
}

command_package() {
    command_build
    quietly cpack --config "$root/build/CPackConfig.cmake" -B "$root/build/packages"
    printf '%s\n' "$root"/build/packages/replay*.{deb,tar.gz}
}
