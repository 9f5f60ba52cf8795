# The demonstration: records the C# compiler, then diffs two JIT releases and one JIT option on that recording.

# Shows a command as it could be typed in the checkout, and runs it.
show() {
    local word line=
    for word; do
        [[ $word =~ ^[[:alnum:]_./:=-]+$ ]] || word=${word@Q}
        line+=" $word"
    done
    printf '\n$%s\n' "$line"
    "$@"
}

# Exit codes 2 (diffs) and 3 (misses) are results, not failures.
show_diff() {
    show build/bin/replay "$@" || {
        local status=$?
        ((status == 2 || status == 3)) || exit "$status"
    }
}

jit_of() {
    printf '%s\n' "${deps#"$root/"}/runtimes/$1/shared/Microsoft.NETCore.App/$1/libclrjit.so"
}

command_demo() {
    need_demo_tools
    command_build
    cd "$root" || exit
    rm -rf build/demo
    mkdir build/demo
    local store=build/demo/csc.db sdk old new
    sdk=$(sdk_folder) old=$(jit_of 10.0.0) new=$(jit_of 10.0.15)
    # Without precompiled code and tiering, the JIT optimizes every method that the compiler runs.
    show build/bin/replay record -o "$store" -- env DOTNET_ReadyToRun=0 DOTNET_TieredCompilation=0 \
        "${deps#"$root/"}/dotnet/dotnet" "${sdk#"$root/"}Roslyn/bincore/csc.dll" -nologo -out:build/demo/hello.dll \
        "-reference:${old%/*}/System.Private.CoreLib.dll" "-reference:${old%/*}/System.Runtime.dll" \
        "-reference:${old%/*}/System.Console.dll" tests/fixtures/programs/project/hello.cs
    show_diff -base "$old" -diff "$new" -report build/demo/report "$store"
    show_diff -base "$new" -jit2option JitEnablePhysicalPromotion=0 -report build/demo/option-report "$store"
    printf '\nOpen these in a browser:\n'
    printf '  %s\n' "$root"/build/demo/{report,option-report}/index.html
}
