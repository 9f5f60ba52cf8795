"""Builds and runs the libFuzzer targets in tests/fuzz."""
import tempfile

import harness
import workloads

SOURCES = workloads.ROOT / "tests/fuzz"
BUILD = workloads.RELEASE_BUILD / "fuzz"
TARGETS = sorted(path.stem for path in (SOURCES / "targets").glob("*.c"))

WRITTEN_SEEDS = {
    "mcl": [b"1,4-9", b"\xef\xbb\xbf7\r\n3 # three\n2-5\n"],
    "perf_map": [b"0x1000 2d instance void [Lib] A.List`1[System.Int32]::Add(!0)[QuickJitted]\n"
                 b"7f00 10 stub<1> GenerateResolveStub\n"
                 b"2000 2d !!0[] [L] A+B::C<valuetype [L]S>(int32&,class [L]G`1<string>)[OptimizedTier1]\n"],
    "perf_script": [b"  a b 101 [000]  12.500000:  250000 cpu-clock:  7f0000001010 f(int)+0x10 (/a b)\n",
                    b"# header\r\n  100/101  250000  7f0000001010\r\n",
                    b"\n\t7f0000001010\n\t7f0000002010\n\n",
                    b" 0x510/0x7f0000001025/P/-/-/1 0x7f0000002008/0x500/P 0x7f0000001020/0x7f0000002000/P\n",
                    b"a 100 1.0: PERF_RECORD_MMAP2 100/100: [0x7f0000001000(0x1000) @ 0x5000 0:1 3 8]: r-xs /memfd:x\n"
                    b"a 101 2.0: cpu-clock:\n\t5010 [unknown] (/memfd:x (deleted))\n\n"],
    # A finally, a catch, and a filter.
    "il": [bytes.fromhex("01 020003030100 00de01dc2a 00"), bytes.fromhex("01 000003030300 00de0326de002a 00"),
           bytes.fromhex("01 010002060302 de072617fe1126de002a 00")],
}


def build():
    for command in (["cmake", "-S", SOURCES, "-B", BUILD, "-G", "Ninja", "-DCMAKE_C_COMPILER=clang"],
                    ["cmake", "--build", BUILD, "--parallel", "2"]):
        workloads.Command(command, {}).run()


def make_seeds(folder):
    workloads.Command([workloads.RELEASE_BUILD / "tests/fuzz_seeds", harness.features(), folder], {}).run()
    for target, seeds in WRITTEN_SEEDS.items():
        (folder / target).mkdir(exist_ok=True)
        for number, seed in enumerate(seeds):
            (folder / target / f"written-{number}").write_bytes(seed)


def fuzz(target, seeds, *limits):
    """Returns the finished process. The limits are libFuzzer's options."""
    findings = [folder for folder in [SOURCES / "findings" / target] if folder.exists()]
    options = ["-timeout=20", "-malloc_limit_mb=1200", f"-artifact_prefix={BUILD}/{target}-", "-print_final_stats=1"]
    with tempfile.TemporaryDirectory() as scratch:
        command = workloads.Command([BUILD / target, *options, *limits, seeds / target, *findings], {})
        return command.run(None, cwd=scratch, errors="replace", timeout=None)
