# What each command needs. This is the one list of the project's dependencies.

need_build_tools() {
    need_debian gcc g++ cmake ninja-build pkg-config libffi-dev libsqlite3-dev libzstd-dev libxxhash-dev libdw-dev \
        zlib1g-dev
    need_capstone
}

need_demo_tools() {
    need_build_tools
    need_sdk
    need_runtimes 10.0.0 10.0.15
}

# What it takes to configure the tests, and so to lint them.
need_test_libraries() {
    need_build_tools
    need_debian libcmocka-dev libunicorn-dev clang libclang-rt-dev python3
}

need_lint_tools() {
    need_test_libraries
    need_debian clang-format-14 clang-tidy-14 shellcheck python3-flake8
}

need_test_tools() {
    need_test_libraries
    need_debian python3-pytest python3-pytest-xdist sqlite3 gdb linux-perf llvm libnss-wrapper procps git binutils \
        util-linux mount mandoc
    need_unpacked openssh-server openssh-client rsync parallel chromium
    # An sshd that root starts needs this folder, which only the system service makes.
    ((EUID != 0)) || mkdir -p /run/sshd
    need_sdk
    need_runtimes 8.0.0 8.0.34 9.0.4 9.0.23 10.0.0 10.0.15 11.0.0
    need_asp_net 10.0.15 11.0.0
    need_nuget Microsoft.{NETCore,AspNetCore}.App.Ref/8.0.0 \
        Microsoft.NETCore.App.Crossgen2.linux-x64/{8.0.34,9.0.23,10.0.0,10.0.15,11.0.0} \
        Microsoft.NETCore.App.Runtime.{linux-arm64/10.0.15,linux-arm/8.0.6} \
        runtime.linux-x64.Microsoft.DotNet.ILCompiler/10.0.15 \
        Microsoft.NETCore.App.Runtime.NativeAOT.{linux-x64/10.0.12,linux-arm64/10.0.15}
    need_publish_packages
}

need_soak_programs() {
    need_asp_net 8.0.34 9.0.23
    need_drivers
}
