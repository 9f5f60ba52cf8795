"""Recording crossgen2 and ilc, and the near-differ on real outputs. tests/bench/cross.py is the long form."""
import pytest

import aot
import harness
import workloads

TARGETS = pytest.mark.parametrize("target", aot.LINUX_TARGETS)
FEW = ("-c", "1-150", "-no-cache")


def split(target):
    inputs = [workloads.assembly("library"), workloads.assembly("features"), *workloads.SMALL]
    return harness.shared(f"split-{target}", lambda folder: aot.split(target, folder / "in", inputs))


@pytest.mark.parametrize("target", workloads.CROSS_JITS)
def test_crossgen2_replays_as_recorded(target, tmp_path):
    store, jit = harness.crossgen2(target), workloads.cross_jit(target)
    assert len(aot.check_matches(tmp_path, store, jit)) > 500
    counts, _ = aot.tool("reach", store, jit, f"rebase={5 << 30}")
    assert counts["direct"] > 1000 and counts["data blocks"]
    assert counts["detoured"] > 1000 or target == "linux-arm"


@pytest.mark.parametrize("target", workloads.CROSS_JITS)
def test_ilc_replays_as_recorded(target, tmp_path):
    assert len(aot.check_matches(tmp_path, aot.ilc_collection(target), workloads.ilc_jit(target))) > 300


@pytest.mark.parametrize("target, kinds, line", [
    ("linux-x64", ["tls-gd"], "lea rdi, [tls_gd("),
    ("linux-arm64", ["tls-page21", "tls-low12-load", "tls-low12-add", "tls-call"], "adrp x0, tls_page("),
])
def test_a_native_program_has_thread_local_relocations(target, kinds, line, tmp_path):
    store, jit = tmp_path / "mch.db", workloads.ilc_jit(target)
    command = workloads.ilc(target, tmp_path / "out.o", "--singlemethodtypename:System.Threading.Thread",
                            "--singlemethodname:get_CurrentThread", whole_program=True)
    harness.record(store, command)
    aot.check_matches(tmp_path, store, jit)
    counts, _ = aot.tool("reach", store, jit, f"rebase={5 << 30}")
    assert all(counts[kind] for kind in kinds)
    assert line in aot.tool("list", store, jit)[1]


@TARGETS
@pytest.mark.parametrize("version", ["8.0.34", "9.0.23", "11.0.0"])
def test_other_releases_replay_and_lose_no_data(version, target, tmp_path):
    store, jit = tmp_path / "mch.db", workloads.cross_jit(target, version)
    harness.record(store, workloads.crossgen2(target, tmp_path, version=version))
    aot.check_matches(tmp_path, store, jit)
    assert aot.tool("reach", store, jit, f"rebase={17 << 20}")[0]["data blocks"]
    assert aot.tool("check-one", store, jit, aot.RICH)[0]["findings"] == 0


@TARGETS
def test_split_code_and_compiles_that_threw_replay_and_move(target, tmp_path):
    store, jit = split(target), workloads.cross_jit(target)
    aot.check_matches(tmp_path, store, jit)
    aot.check_copy(tmp_path, store, jit, 17 << 20)
    counts, _ = aot.tool("reach", store, jit)
    assert counts["cold blocks"] > 20 and counts["threw"]
    assert aot.tool("check-one", store, jit, aot.RICH)[0]["findings"] == 0


def test_threads_record_what_one_thread_does(tmp_path):
    names = []
    for threads in (1, 8):
        store = tmp_path / f"{threads}.db"
        harness.record(store, workloads.crossgen2("linux-arm64", tmp_path, workloads.SMALL, f"--parallelism:{threads}"))
        rows = aot.check_matches(tmp_path, store, workloads.cross_jit("linux-arm64"))
        names.append(sorted((row["Method full name"], row["ActualCodeBytes"]) for row in rows))
    assert names[0] == names[1]


@TARGETS
def test_the_recorder_does_not_change_the_image(target, tmp_path):
    aot.check_unchanged_by_recording(tmp_path, workloads.crossgen2(target, tmp_path), tmp_path / "library.ni.dll")
    aot.check_unchanged_by_recording(tmp_path, aot.ilc(target, tmp_path / "out.o"), tmp_path / "out.o")


def test_a_repeated_question_still_adds_its_fixup(tmp_path):
    # The fixups of an abandoned inline are dropped, so the compiler must see a question that the context could answer.
    compiler = workloads.crossgen2("linux-arm64", tmp_path, ["System.Text.Json"])
    aot.check_unchanged_by_recording(tmp_path, compiler, tmp_path / "System.Text.Json.ni.dll")


def test_a_token_that_the_compiler_rewrites_replays(tmp_path):
    (tmp_path / "statics.cs").write_text("""
        public interface IOp<T> { static abstract T Apply<U>(T value); }
        public struct Op<T> : IOp<T> {
            [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
            public static T Apply<U>(T value) => typeof(U) == typeof(T) ? value : default;
        }
        public static class Calls {
            public static T Through<TOp, T>(T value) where TOp : IOp<T> => TOp.Apply<T>(value);
            public static T Shared<T>(T value) => Through<Op<T>, T>(value);
        }""")
    workloads.compile_sources(tmp_path / "statics.dll", [tmp_path / "statics.cs"], library=True)
    store = tmp_path / "mch.db"
    harness.record(store, workloads.crossgen2("linux-x64", tmp_path / "in", [tmp_path / "statics.dll"]))
    assert "tokenType=0x1002" in harness.replay("show", "-c", "1-3", store).stdout
    rows = harness.rows(tmp_path, "-base", workloads.cross_jit("linux-x64"), store)
    assert {row["Matches recording"] for row in rows} == {"True"}


def test_dotnet_publish_records(tmp_path):
    aot.check_publish(tmp_path, native_aot=False, binary=harness.RELEASE_REPLAY)


@TARGETS
@pytest.mark.parametrize("rebase", aot.REBASES)
def test_a_copy_elsewhere_does_not_differ(target, rebase, tmp_path):
    assert aot.check_copy(tmp_path, harness.crossgen2(target), workloads.cross_jit(target), rebase, *FEW) == 150


@pytest.mark.parametrize("rebase, crosses", [(64 << 10, False), (17 << 20, True), (5 << 30, True)])
def test_a_bl_in_range_on_one_side_only_is_equal(rebase, crosses):
    jit = aot.near_calls(workloads.ilc_jit("linux-arm"))
    words = [aot.ilc_collection("linux-arm"), *jit, f"rebase={rebase}", "last=200"]
    counts, _ = aot.tool("patch", *words)
    assert counts["patched bytes differ"] > 50
    assert (counts["thumb-branch24 in range on one side"] > 50) == crosses
    assert aot.tool("reach", *words)[0]["thumb-branch24"] > 50


@TARGETS
def test_no_mutation_of_a_real_output_survives(target):
    counts, _ = aot.tool("mutate", split(target), workloads.cross_jit(target), aot.RICH, "rounds=4")
    assert counts["mutations"] > 2000
    assert all(counts[what] for what in ("a relocation's kind", "a relocation's target", "an EH clause", "GC info"))


@TARGETS
def test_another_build_and_other_options_compare(target, tmp_path):
    store, jit = harness.crossgen2(target), workloads.cross_jit(target)
    assert aot.compare(tmp_path, store, "-base", workloads.cross_jit(target, "10.0.0"), "-diff", jit)["equal"] > 500
    counts = aot.compare(tmp_path, store, "-base", jit, *aot.option_arguments(aot.OTHER_OPTIONS))
    assert counts["different"] > 20 and counts["equal"] > 300


@pytest.mark.parametrize("target, lines", [
    ("linux-x64", ['["world"]', "call qword ptr [System.String:op_Equality]", " - L1\n", "; 0.37\n"]),
    ("linux-arm64", ['page("world")', "stp fp, lr, [sp, #-0x10]!", " - L1\n", "; 0.37\n"]),
    ("linux-arm", ['low16("world" - pc)', "high16(System.String:op_Equality - pc)", ".long L1\n"]),
])
def test_listings_name_targets_and_show_data(target, lines):
    counts, text = aot.tool("list", split(target), workloads.cross_jit(target), aot.RICH)
    assert counts["undecoded bytes"] == 0 and counts["named targets"] > 10 * counts["unnamed targets"]
    for line in [*lines, "; cold code\n", "; IL_0000 of Library.Samples:Deeper"]:
        assert line in text
