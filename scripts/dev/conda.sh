# What Debian 12 lacks and conda-forge has: capstone 5, and the .NET SDK for dotnet.sh.

conda_client() {
    command -v micromamba || command -v mamba || command -v conda
}

# conda_install FOLDER PACKAGE
conda_install() {
    say "installing $2 from conda-forge into $1"
    rm -rf "$1"
    CONDA_PKGS_DIRS=$deps/conda quietly "$(conda_client)" create --yes --prefix "$1" --override-channels \
        --channel conda-forge "$2"
}

# Version 5 if it can be had, and otherwise the system's 4.
need_capstone() {
    if has_capstone_5; then
        return
    elif [[ $(conda_client) ]] && ! debian_offers libcapstone-dev 5; then
        provide has_capstone_5 install_capstone
    else
        need_debian libcapstone-dev
        has_capstone_5 || provide has_mark explain_capstone_4 "$deps/.capstone-4"
    fi
}

explain_capstone_4() {
    say "building with capstone 4: listings will show most AVX-512 and the arm64 atomics as bytes."
    say "verdicts are the same. With micromamba, mamba or conda on PATH, the next build takes capstone 5."
    touch "$1"
}

has_capstone_5() {
    [[ -d $deps/capstone ]] || pkg-config --atleast-version 5 capstone
}

# Only the headers and the static library are kept, so that the build sees none of conda's other libraries.
install_capstone() {
    local scratch
    scratch=$(empty_scratch)
    conda_install "$scratch/conda" libcapstone=5
    mkdir -p "$scratch"/capstone/{include,lib}
    cp -r "$scratch/conda/include/capstone" "$scratch/capstone/include"
    cp "$scratch/conda/lib/libcapstone.a" "$scratch/capstone/lib"
    mv "$scratch/capstone" "$deps/capstone"
    rm -r "$scratch"
}
