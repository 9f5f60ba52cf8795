# Debian packages. Root installs them; anyone else gets them unpacked among the downloads (unpacked.sh).

# need_debian PACKAGE...
need_debian() {
    if ((EUID == 0)); then
        provide_debian install_debian "$@"
    else
        need_unpacked "$@"
    fi
}

# need_unpacked PACKAGE...: for those that are, or depend on, a system service. Not even root installs them.
need_unpacked() {
    provide_debian unpack_debian "$@"
}

# provide_debian INSTALL PACKAGE...
provide_debian() {
    if command -v dpkg-query >/dev/null; then
        provide has_debian "$@"
    else
        say "this system has no dpkg, so its equivalents of these must be installed already: ${*:2}"
    fi
    enter_environment
}

installed_packages() {
    dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p'
}

# Prints those of the packages that are neither installed nor unpacked.
missing_packages() {
    comm -23 <(printf '%s\n' "$@" | sort -u) <({ installed_packages && unpacked_packages; } | sort -u)
}

has_debian() {
    [[ -z $(missing_packages "$@") ]]
}

install_debian() {
    local missing
    mapfile -t missing < <(missing_packages "$@")
    say "installing ${missing[*]}"
    quietly apt-get update
    DEBIAN_FRONTEND=noninteractive quietly apt-get -o DPkg::Lock::Timeout=600 install --yes \
        --no-install-recommends "${missing[@]}"
}

# Whether the system's package sources offer PACKAGE at VERSION or later.
debian_offers() {
    local candidate options=()
    ((EUID == 0)) || options=("${private_apt[@]}")
    candidate=$(LC_ALL=C apt-cache "${options[@]}" policy "$1" 2>/dev/null | sed -n 's/^ *Candidate: \([0-9]\)/\1/p')
    [[ $candidate ]] && dpkg --compare-versions "$candidate" ge "$2"
}
