# Asmdiffs for each JIT pull request in a fork of dotnet/runtime. Copy it to .github/workflows there, and set the
# repository variable REPLAY_REPOSITORY to the OWNER/NAME of replay's source.
#
# This file has never run on GitHub. A test runs its "Compare" step, and none of the others.
name: JIT asmdiffs

on:
  pull_request:
    paths: [src/coreclr/jit/**]

permissions:
  contents: read

jobs:
  asmdiffs:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: runtime
          fetch-depth: 2 # The merge commit, whose first parent is the base.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.REPLAY_REPOSITORY }}
          path: replay
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none

      - name: Build replay
        run: |
          replay/dev build
          echo "$PWD/replay/build/bin" >>"$GITHUB_PATH"

      - name: Build the base runtime
        run: |
          git -C runtime checkout --quiet HEAD^1
          sudo runtime/eng/common/native/install-dependencies.sh
          runtime/build.sh clr+libs -runtimeConfiguration Checked -librariesConfiguration Release
          install -D runtime/artifacts/bin/coreclr/linux.x64.Checked/libclrjit.so base/libclrjit.so

      - name: Record the C# compiler on it
        env:
          DOTNET_ReadyToRun: 0
        run: |
          replay iface derive runtime -o base.abi
          echo 'public class C { public int Twice(int x) => 2 * x; }' >c.cs
          for tiered in 0 1; do
            DOTNET_TieredCompilation=$tiered replay record -iface base.abi -o csc.db -- \
              runtime/artifacts/bin/testhost/*/dotnet exec --roll-forward Major \
              runtime/.dotnet/sdk/*/Roslyn/bincore/csc.dll -target:library c.cs \
              -reference:runtime/artifacts/bin/coreclr/linux.x64.Checked/IL/System.Private.CoreLib.dll
          done

      - name: Build the changed JIT
        run: |
          git -C runtime checkout --quiet "$GITHUB_SHA"
          runtime/build.sh clr.jit -configuration Checked
          install -D runtime/artifacts/bin/coreclr/linux.x64.Checked/libclrjit.so diff/libclrjit.so

      # Diffs (2) and misses (3) are for the reviewer to judge. A failure, or more than 5% of misses, fails the job.
      - name: Compare
        run: |
          forced=()
          for setting in JitAlignLoops=0 JitEnableNoWayAssert=1 JitNoForceFallback=1; do
            forced+=(-jitoption force "$setting" -jit2option force "$setting")
          done
          code=0
          replay -base base/libclrjit.so -diff diff/libclrjit.so "${forced[@]}" -miss-limit 5 \
            -report report -details details.csv csc.db || code=$?
          if [[ -f report/summary.md ]]; then cat report/summary.md >>"$GITHUB_STEP_SUMMARY"; fi
          [[ $code == [023] ]]

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: asmdiffs
          path: |
            report
            details.csv
