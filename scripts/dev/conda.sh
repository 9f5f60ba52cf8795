# What Debian 12 lacks and conda-forge has: capstone 5, and the .NET SDK for dotnet.sh.

# conda_install FOLDER PACKAGE OTHERWISE: OTHERWISE tells a user without a conda client what else would do.
conda_install() {
    local client
    client=$(command -v micromamba || command -v mamba || command -v conda) ||
        die "$2 comes from conda-forge: put micromamba, mamba or conda on PATH, or $3"
    say "installing $2 from conda-forge into $1"
    rm -rf "$1"
    CONDA_PKGS_DIRS=$deps/conda quietly "$client" create --yes --prefix "$1" --override-channels \
        --channel conda-forge "$2"
}

need_capstone() {
    if ! has_capstone && debian_offers libcapstone-dev 5; then
        need_debian libcapstone-dev
    fi
    provide has_capstone install_capstone
}

has_capstone() {
    [[ -d $deps/capstone ]] || pkg-config --atleast-version 5 capstone
}

# Only the headers and the static library are kept, so that the build sees none of conda's other libraries.
install_capstone() {
    local scratch
    scratch=$(empty_scratch)
    conda_install "$scratch/conda" libcapstone=5 "install capstone 5 where pkg-config finds it"
    mkdir -p "$scratch"/capstone/{include,lib}
    cp -r "$scratch/conda/include/capstone" "$scratch/capstone/include"
    cp "$scratch/conda/lib/libcapstone.a" "$scratch/capstone/lib"
    mv "$scratch/capstone" "$deps/capstone"
    rm -r "$scratch"
}
