# The environment in which builds, tests and benchmarks find what the set-up installed.

# prepend VARIABLE FOLDER...: puts the folders that exist, and are not listed yet, in front of a search path.
prepend() {
    local variable=$1 folder added=
    for folder in "${@:2}"; do
        [[ ! -d $folder || :${!variable:-}: == *":$folder:"* ]] || added+=$folder:
    done
    [[ $added ]] || return 0
    added+=${!variable:-}
    export "$variable=${added%:}"
}

enter_environment() {
    export REPLAY_DEPS=$deps DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1
    export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=true DOTNET_GENERATE_ASPNET_CERTIFICATE=false
    prepend PATH /usr/sbin
    [[ ! -d $unpacked ]] || enter_unpacked_tree
}

enter_unpacked_tree() {
    local usr=$unpacked/usr
    prepend PATH "$unpacked/wrappers" "$usr/bin" "$usr/sbin"
    prepend LD_LIBRARY_PATH "$unpacked_libraries" "$unpacked_libraries/pulseaudio" "$usr/lib"
    prepend PKG_CONFIG_PATH "$unpacked_libraries/pkgconfig" "$usr/lib/pkgconfig" "$usr/share/pkgconfig"
    prepend CMAKE_PREFIX_PATH "$unpacked/wrappers" "$usr" # CMake looks here for a compiler before it looks on PATH.
    prepend PYTHONPATH "$usr/lib/python3/dist-packages"
    prepend PERL5LIB "$usr"/share/perl{5,/*.*.*} "$unpacked_libraries"/perl{5/*,/*.*.*}
    prepend FONTCONFIG_PATH "$unpacked/etc/fonts"
    prepend XDG_DATA_DIRS "$usr/share"
}

enter_test_environment() {
    export REPLAY_BUILD=${REPLAY_BUILD:-$root/build/sanitized}
    export REPLAY_RELEASE_BUILD=${REPLAY_RELEASE_BUILD:-$root/build}
    # Only Debian's Python sees Debian's modules, and another, such as pyenv's, may come first on PATH.
    link_program python3 "$(PATH=$unpacked/usr/bin:/usr/bin:$PATH command -v python3)"
    link_program llvm-profgen "$(command -v llvm-profgen-14)"
    prepend PATH "$deps/bin" "$deps/dotnet"
}

# link_program NAME PATH: makes NAME the command for that program, if there is one.
link_program() {
    [[ ! $2 ]] || provide has_link install_link "$deps/bin/$1" "$2"
}

has_link() {
    [[ $1 -ef $2 ]]
}

install_link() {
    mkdir -p "${1%/*}"
    ln -sf "$2" "$1"
}
