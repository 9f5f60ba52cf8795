"""Checks the real JITs for determinism, on the C# compiler, crossgen2 and ilc.

Any arguments go to `replay determinism`, as in `-seed 2` or `-shard 1/10`. Fails on any finding.
"""
import harness
import workloads


def collections():
    yield "csc, optimized", workloads.jit(), harness.csc()
    yield "csc, tiered", workloads.jit(), harness.csc(tiered=True)
    for target in ("linux-x64", "linux-arm64", "linux-arm"):
        store = harness.shared(f"corelib-{target}",
                               lambda folder: workloads.crossgen2(target, folder / "in", workloads.LARGE[:1]))
        yield f"crossgen2 {target}", workloads.cross_jit(target), store
    for target in workloads.NATIVE_AOT_PACKS:
        store = harness.shared(f"ilc-whole-{target}",
                               lambda folder: workloads.ilc(target, folder / "out.o", whole_program=True))
        yield f"ilc {target}", workloads.ilc_jit(target), store


def main(arguments):
    worst = 0
    for name, jit, store in collections():
        result = harness.replay("determinism", "-base", jit, *arguments, store, expect=None)
        print(f"== {name}\n{result.stdout}{result.stderr}", flush=True)
        worst = max(worst, result.returncode)
    return worst
