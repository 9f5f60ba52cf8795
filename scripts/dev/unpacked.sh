# Debian packages without an install. apt, with a private state folder, downloads what the system lacks, and dpkg-deb
# unpacks it into one tree. What names a place under / is then pointed at the tree; environment.sh does the rest.

unpacked=$deps/debian
unpacked_libraries=$unpacked/usr/lib/x86_64-linux-gnu
private_apt=(-o "Dir::State::Lists=$deps/apt/lists" -o "Dir::Cache=$deps/apt" -o Debug::NoLocking=true)

unpacked_packages() {
    [[ ! -f $unpacked/packages ]] || cat "$unpacked/packages"
}

unpack_debian() {
    local archive missing names=() name
    mapfile -t missing < <(missing_packages "$@")
    say "unpacking into $unpacked: ${missing[*]}"
    mkdir -p "$deps"/apt/{lists,archives}/partial "$unpacked"/usr/{bin,sbin,lib,lib64}
    for name in bin sbin lib lib64; do
        ln -sfn "usr/$name" "$unpacked/$name"
    done
    quietly apt-get "${private_apt[@]}" update
    quietly apt-get "${private_apt[@]}" install --download-only --yes --no-install-recommends "${missing[@]}"
    for archive in "$deps"/apt/archives/*.deb; do
        name=${archive##*/}
        names+=("${name%%_*}")
    done
    # An upgrade of an installed package stays out: a second C library would not fit the system's loader.
    mapfile -t names < <(missing_packages "${names[@]}")
    for name in "${names[@]}"; do
        for archive in "$deps/apt/archives/${name}_"*.deb; do
            dpkg-deb --fsys-tarfile "$archive" |
                tar --extract --keep-directory-symlink --no-same-{owner,permissions} --directory "$unpacked"
        done
    done
    repair_links
    repair_scripts
    wrap_compilers
    printf '%s\n' "${names[@]}" >>"$unpacked/packages"
}

# Points each link at its target in the tree if that is there, and otherwise at the system's.
repair_links() {
    local link target
    while IFS= read -r -d '' link && IFS= read -r -d '' target; do
        [[ $target == /* ]] || target=$(realpath -ms "${link%/*}/$target")
        target=${target#"$unpacked"}
        [[ ! -e $unpacked$target && ! -L $unpacked$target ]] || target=$unpacked$target
        ln -sfn "$target" "$link"
    done < <(find "$unpacked/usr" -path '*/share/doc' -prune -o -type l \( -lname '/*' -o -xtype l \) -printf '%p\0%l\0')
}

# edit_unpacked FILE SED-SCRIPT: edits a file of the tree, if the tree has it.
edit_unpacked() {
    [[ ! -f $unpacked/$1 ]] || sed -i -E "$2" "$unpacked/$1"
}

# shellcheck disable=SC2016 # The edited files expand these variables themselves.
repair_scripts() {
    edit_unpacked usr/lib/x86_64-linux-gnu/libc.so 's|/usr/lib/x86_64-linux-gnu/(libc_nonshared)|\1|'
    edit_unpacked usr/bin/parallel '1s|.*|#!/usr/bin/env perl|'
    if [[ -f $unpacked/usr/lib/chromium/chromium ]]; then
        ln -sf ../lib/chromium/chromium "$unpacked/usr/bin/chromium"
    fi
}

# wrap NAME PROGRAM ARG...: makes NAME a command that runs PROGRAM, if it exists, with the arguments in front.
wrap() {
    local program
    program=$(PATH=$unpacked/usr/bin:/usr/bin command -v "$2") || return 0
    printf '#!/usr/bin/env bash\nexec %s"$@"\n' "$(printf '%q ' "$program" "${@:3}")" >"$unpacked/wrappers/$1.new"
    chmod +x "$unpacked/wrappers/$1.new"
    mv "$unpacked/wrappers/$1.new" "$unpacked/wrappers/$1"
}

# The C library's headers must come after those of C++, which no environment variable can ask for.
wrap_compilers() {
    local name headers=("-idirafter$unpacked/usr/include/x86_64-linux-gnu" "-idirafter$unpacked/usr/include")
    local flags=("${headers[@]}" "-B$unpacked_libraries" "-L$unpacked_libraries")
    mkdir -p "$unpacked/wrappers"
    wrap cc gcc "${flags[@]}"
    wrap c++ g++ "${flags[@]}"
    wrap gcc gcc "${flags[@]}"
    wrap g++ g++ "${flags[@]}"
    for name in clang clang++; do
        wrap "$name" "$name" "${flags[@]}" -Qunused-arguments
    done
    wrap clang-tidy-14 clang-tidy-14 "${headers[@]/#/--extra-arg=}"
}
