"""Everything that the JIT hands the runtime is compared, or its description says why it is not."""
import collections

import pytest

import harness
import notifications
import workloads
from test_agreement import async_file

RELEASES = {"net8": "8.0.34", "net9": "9.0.23", "net10": "10.0.15", "net11": "11.0.0"}
# The arguments that count an array, which a plant in that array needs to be there.
COUNTS = {"setBoundaries": 2, "setVars": 2, "reportRichMappings": 4, "reportAsyncDebugInfo": 4}
BAD_INLINEE = 1  # Such a mark goes with an inlining decision, and counts through the contexts that inherit it.


def side(name, jit, **settings):
    """The diff side is a private copy of the base."""
    return harness.fixture_side(name, "plant", jit, RichDebugInfo=1, **settings)[2 * (name == "diff"):]


def contexts_by_call(folder, jit, store):
    """For each notification, the contexts that make it and some code, those with the fewest calls first."""
    log = folder / "calls.txt"
    log.unlink(missing_ok=True)
    harness.replay(*side("base", jit, FixtureCalls=log), "-p", "1", store, binary=harness.RELEASE_REPLAY)
    sizes, found = collections.Counter(), collections.defaultdict(set)
    for context, method, *arguments in map(str.split, log.read_text().splitlines()):
        sizes[context] += 1
        if method == "setMethodAttribs" and int(arguments[1]) % 2**32 == BAD_INLINEE:
            continue
        if context != "0" and (method not in COUNTS or int(arguments[COUNTS[method] - 1]) % 2**32):
            found[method].add(context)
    found["compileMethod"] = found["allocMem"]
    return {method: sorted(contexts & found["allocMem"], key=lambda context: (sizes[context], int(context)))
            for method, contexts in found.items()}


def try_plants(folder, jit, store, plants):
    """Gives each plant a context of its own, as far as they go round. Returns the plants that found none."""
    candidates = contexts_by_call(folder, jit, store)
    left = list(plants)
    while True:
        chosen = {}
        for plant in left:
            free = (context for context in candidates.get(plant.method, ()) if context not in chosen)
            if context := next(free, None):
                chosen[context] = plant
        if not chosen:
            return left
        left = [plant for plant in left if plant not in chosen.values()]
        text = "".join(plant.for_context(context) for context, plant in chosen.items())
        rows = harness.rows(folder, *side("base", jit), *side("diff", jit, FixturePlants=text), "-c", ",".join(chosen),
                            store, expect=None)
        assert {row["Base result"] for row in rows} == {"Success"}
        unseen = [row for row in rows if row["Diff result"] == "Success" and row["Has diff"] != "True"]
        assert [chosen[row["Context"]].title for row in unseen] == []


@pytest.mark.parametrize("release", RELEASES)
def test_a_plant_in_each_compared_argument_is_caught(release, tmp_path):
    version = RELEASES[release]
    plants = list(notifications.Description(release).plants())
    assert len(plants) > 80
    of_images = [plant for plant in plants if plant.method in ("notifyInstructionSetUsage", "notifyMethodInfoUsage")]
    image = harness.crossgen2("linux-arm64", version)
    assert try_plants(tmp_path, workloads.cross_jit("linux-arm64", version), image, of_images) == []
    live = harness.features(version, tiered=True, ready_to_run=False)
    left = try_plants(tmp_path, workloads.jit(version), live, [plant for plant in plants if plant not in of_images])
    if left:
        left = try_plants(tmp_path, workloads.jit(version), async_file(), left)
    assert left == []


def described(folder, old, new):
    text = harness.replay("iface", "show", "net10").stdout.split("\nmeaning\n")[0]
    path = folder / "changed.abi"
    path.write_text(text.replace(*old) + "\nmeaning\n" + new + "\n")
    return path


NEW_METHOD = ("  setEHcount(u32)\n", "  setEHcount(u32)\n  reportShape(u32, OffsetMapping*)\n")


@pytest.mark.parametrize("line, problem", [
    ("reportShape(u32 kind, skip shape) notice acts", "must say either compared=PART or ignored"),
    ("reportShape(u32 kind, in OffsetMapping shape) notice acts", "must say either compared=PART or ignored"),
    ("reportShape(u32 kind, skip shape) notice acts compared=debug", "shape is skipped, with no reason"),
    ("reportShape(u32 kind, hooked shape) notice acts compared=debug", "the method has no hook"),
    ('reportShape(u32 kind, skip shape "it is junk") notice acts compared=debug', None),
    ('reportShape(skip kind, skip shape) notice acts ignored "runtimes drop it"', None)])
def test_iface_check_refuses_an_argument_that_is_not_accounted_for(line, problem, tmp_path):
    result = harness.replay("iface", "check", described(tmp_path, NEW_METHOD, line), expect=1 if problem else 0)
    assert (problem or "0 are undescribed") in result.stdout


def test_a_new_pointer_in_a_reported_struct_is_refused(tmp_path):
    path = described(tmp_path, ("  16 VarLoc loc\n", "  16 VarLoc loc\n  32 void* more\n"), "")
    assert "the pointer NativeVarInfo.more has no meaning" in harness.replay("iface", "check", path, expect=1).stdout


def test_a_listing_shows_the_notification_that_differs():
    plant = notifications.Plant("reserveUnwindInfo", "", 3, 4).for_context(1)
    sides = [*side("base", workloads.jit()), *side("diff", workloads.jit(), FixturePlants=plant)]
    shown = harness.replay(*sides, "-c", "1", harness.features(), expect=2).stdout
    assert "unwind:\n- reserveUnwindInfo(funclet=0 cold=0 size=" in shown


def test_derive_replaces_no_collection(tmp_path):
    store = harness.copy_of(harness.features(), tmp_path, "mch.db")
    assert "collection" in harness.replay("iface", "derive", tmp_path, "-o", store, expect=255).stderr
