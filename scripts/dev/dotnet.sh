# The .NET 10 SDK, and the runtimes and compilers from NuGet. tests/e2e/helpers/workloads.py reads this layout:
#   dotnet/             a link to the install that holds the SDK
#   nuget/              the packages
#   runtimes/VERSION/   an install of one runtime
#   drivers/DIGEST/     a driver of the soak, with its packages

need_sdk() {
    provide has_sdk install_sdk
}

has_sdk() {
    [[ -d $(sdk_folder) ]]
}

sdk_folder() {
    printf '%s\n' "$deps"/dotnet/sdk/10.*/ | sort --version-sort | tail -n 1
}

install_sdk() {
    local install
    if [[ $(cd / && dotnet --version 2>/dev/null) == 10.* ]]; then
        install=$(dirname "$(realpath "$(command -v dotnet)")")
    else
        [[ $(conda_client) ]] || die "put the .NET 10 SDK on PATH, or micromamba, mamba or conda to install it with"
        conda_install "$deps/conda-dotnet" dotnet-sdk=10
        install=$deps/conda-dotnet/lib/dotnet
    fi
    ln -sfn "$install" "$deps/dotnet"
}

# run_sdk VERB PROJECT ARG...: what it downloads comes from the user's own NuGet sources.
run_sdk() {
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 NUGET_PACKAGES=$deps/nuget quietly "$deps/dotnet/dotnet" "$@" \
        --disable-build-servers -p:NuGetAudit=false
}

# need_nuget NAME/VERSION...
need_nuget() {
    provide has_nuget install_nuget "$@"
}

has_nuget() {
    local package
    for package; do
        [[ -f $deps/nuget/${package,,}/.nupkg.metadata ]] || return 1
    done
}

install_nuget() {
    local package name project
    local -A versions=()
    for package; do
        has_nuget "$package" || versions[${package%/*}]+="[${package#*/}];"
    done
    say "downloading from NuGet: ${!versions[*]}"
    project=$(empty_scratch)/downloads.csproj
    {
        echo '<Project Sdk="Microsoft.NET.Sdk">'
        echo '<PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup><ItemGroup>'
        for name in "${!versions[@]}"; do
            echo "<PackageDownload Include=\"$name\" Version=\"${versions[$name]%;}\"/>"
        done
        echo '</ItemGroup></Project>'
    } >"$project"
    run_sdk restore "$project"
}

# need_runtimes VERSION...
need_runtimes() {
    local version
    need_nuget "${@/#/Microsoft.NETCore.App.Runtime.linux-x64/}"
    for version; do
        provide has_runtime install_runtime "$version"
    done
}

has_runtime() {
    [[ -d $deps/runtimes/$1 ]]
}

# Lays a runtime pack out as an install. The links are hard, since the host follows symbolic ones back to the pack.
install_runtime() {
    local pack=$deps/nuget/microsoft.netcore.app.runtime.linux-x64/$1/runtimes/linux-x64 install
    install=$(empty_scratch)
    mkdir -p "$deps/runtimes" "$install/host/fxr/$1" "$install/shared/Microsoft.NETCore.App/$1"
    ln "$pack"/native/* "$pack"/lib/*/* "$install/shared/Microsoft.NETCore.App/$1"
    ln "$pack/native/libhostfxr.so" "$install/host/fxr/$1"
    cp "$deps/dotnet/dotnet" "$install"
    mv "$install" "$deps/runtimes/$1"
}

# need_asp_net VERSION...: adds ASP.NET Core to the installs of those runtimes.
need_asp_net() {
    local version
    need_nuget "${@/#/Microsoft.AspNetCore.App.Runtime.linux-x64/}"
    for version; do
        provide has_asp_net install_asp_net "$version"
    done
}

has_asp_net() {
    [[ -d $deps/runtimes/$1/shared/Microsoft.AspNetCore.App ]]
}

install_asp_net() {
    local scratch
    scratch=$(empty_scratch)
    mkdir "$scratch/$1"
    ln "$deps/nuget/microsoft.aspnetcore.app.runtime.linux-x64/$1"/runtimes/linux-x64/lib/*/* "$scratch/$1"
    mv "$scratch" "$deps/runtimes/$1/shared/Microsoft.AspNetCore.App"
}

# What `dotnet publish` needs. The SDK picks these versions, so each SDK has a mark of its own.
need_publish_packages() {
    provide has_mark install_publish_packages "$deps/nuget/.publish-$(basename "$(sdk_folder)")"
}

install_publish_packages() {
    local scratch kind
    say "downloading from NuGet: what dotnet publish needs"
    scratch=$(empty_scratch)
    cp "$root/tests/fixtures/programs/project/hello.csproj" "$scratch"
    for kind in PublishReadyToRun PublishAot; do
        run_sdk restore "$scratch/hello.csproj" --runtime linux-x64 "-p:$kind=true"
    done
    touch "$1"
}

# The soak's drivers, each with its packages. A link names the build of the present sources.
need_drivers() {
    local source digest
    for source in "$root"/tests/fixtures/programs/drivers/*.cs; do
        digest=$(cat "$source" "${source%/*}/drivers.csproj" | sha256sum)
        provide has_driver install_driver "$source" "$deps/drivers/${digest:0:12}"
        mkdir -p "$root/build/drivers"
        ln -sfn "$deps/drivers/${digest:0:12}" "$root/build/drivers/$(basename "$source" .cs)"
    done
}

has_driver() {
    [[ -d $2 ]]
}

install_driver() {
    local scratch name
    scratch=$(empty_scratch) name=$(basename "$1" .cs)
    say "downloading from NuGet, and building: the driver $name"
    cp "$1" "${1%/*}/drivers.csproj" "$scratch"
    run_sdk publish "$scratch/drivers.csproj" "-p:Driver=$name" --runtime linux-x64 --output "$scratch/out"
    mkdir -p "$deps/drivers"
    mv "$scratch/out" "$2"
}
