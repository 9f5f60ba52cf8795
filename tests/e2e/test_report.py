"""What -report writes, and the diffs that a run prints."""
import html
import re
import shutil
from pathlib import Path

import pytest

import browser
import harness
import workloads

OPTIONS = ["-jit2option", "JitAlignLoops=0", "-jit2option", "JitEnablePhysicalPromotion=0",
           "-jit2option", "JitEnregStructLocals=0", "-jit2option", "JitEnableHeadTailMerge=0"]
FOOTER = re.compile(r"; Total bytes of code (\d+).* for method (.*)")
# What `Names` calls its methods once they are patched, and how that must read.
HOSTILE = b"=1+</script><img src=x onerror=alert(1)>\"'|```&lt;\x1b[2J\xff\n@a *b* \xc3\xa9"
AS_TEXT = "=1+</script><img src=x onerror=alert(1)>\"'|```&lt;\\x1B[2J\\xFF\\x0A@a *b* \xe9"


def option_diff(*arguments):
    return ["-base", workloads.jit(), *OPTIONS, *arguments]


def planted(faults, *arguments):
    return ["-base", workloads.jit(), *harness.fixture_side("diff", "fault", FixtureFaults=faults), *arguments]


def differing(rows):
    return {row["Context"]: row for row in rows if row["Diff reason"]}


def growth(row):
    return int(row["Diff ActualCodeBytes"]) - int(row["Base ActualCodeBytes"])


def files_of(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def summary_of(folder):
    return (folder / "summary.md").read_text()


def table_of(summary, title):
    """The rows of a table of summary.md, as a reader sees them."""
    lines = re.search(f"<summary>{title}.*?</summary>(.*?)</details>", summary, re.S)[1].splitlines()
    rows = [line.split("|")[1:-1] for line in lines if line.startswith("| ")]
    assert len({len(row) for row in rows}) == 1
    return [[html.unescape(re.sub("</?code>", "", cell.strip())) for cell in row] for row in rows[1:]]


def printed_diffs(output):
    return re.findall(r"^Diff of #(\d+)", output, re.M)


@pytest.fixture(scope="module")
def chromium():
    with browser.Browser() as opened:
        yield opened


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """A report of real diffs, and the rows of its run."""
    folder = tmp_path_factory.mktemp("real")
    arguments = option_diff("-no-cache", "-c", "1-900", harness.features(ready_to_run=False))
    return folder / "report", harness.rows(folder, *arguments, "-report", folder / "report", expect=2), arguments


def test_the_summary_agrees_with_the_rows(real):
    report, rows, _ = real
    diffs, summary = differing(rows), summary_of(report)
    missed = sum("Miss" in (row["Base result"], row["Diff result"]) for row in rows)
    changes = sorted(map(growth, diffs.values()))
    assert len(diffs) > 30
    assert f"{len(diffs)} of {len(rows) - missed} compared contexts differ: {sum(changes):+,} bytes" in summary
    assert table_of(summary, "Overall")[0][1:7] == [str(number) for number in (
        len(rows) - missed, len(diffs), sum(n < 0 for n in changes), sum(n > 0 for n in changes), missed, 0)]
    assert [row[0] for row in table_of(summary, "Largest improvements")] == [f"{n:+,}" for n in changes if n < 0][:10]
    assert [row[0] for row in table_of(summary, "Largest regressions")] == [
        f"{n:+,}" for n in reversed(changes) if n > 0][:10]


def test_an_examples_command_repeats_its_diff(real):
    example = re.search(r"```diff\n(.*?)\n.*?```sh\nreplay (.*?)\n", summary_of(real[0]), re.S)
    output = workloads.Command(["sh", "-c", f'"$0" {example[2]}', harness.REPLAY], {}).run(2).stdout
    assert example[1].startswith("code: ") and example[1] in output


def test_each_diff_has_the_jits_listings_as_jit_analyze_reads_them(real):
    report, rows, _ = real
    for side in ("Base", "Diff"):
        assert {path.stem for path in (report / side.lower()).iterdir()} == set(differing(rows))
        for context, row in differing(rows).items():
            lines = (report / side.lower() / f"{context}.dasm").read_text().splitlines()
            name = f"{row['Method full name']} ({row['Tier name']})"
            assert lines[0] == f"; Assembly listing for method {name}" and any("_IG01:" in line for line in lines)
            assert [FOOTER.match(line).groups() for line in lines if line.startswith("; Total")] == [
                (row[f"{side} ActualCodeBytes"], name)]


def test_a_report_changes_no_row_and_is_the_same_from_one_workers_results(real, tmp_path):
    report, rows, arguments = real
    assert harness.rows(tmp_path, *arguments, expect=2) == rows
    harness.replay(*arguments, "-p", "1", "-results", tmp_path / "results.db", expect=2)
    harness.replay("report", "-o", tmp_path / "one", tmp_path / "results.db", expect=2)
    assert files_of(tmp_path / "one") == files_of(report)


def test_the_terminal_shows_the_smallest_method_that_shrank_and_that_grew(real):
    _, rows, arguments = real
    by_size = sorted(differing(rows).values(), key=lambda row: 2 * int(row["Base ActualCodeBytes"]) + growth(row))
    expected = [next(row["Context"] for row in by_size if sign * growth(row) > 0) for sign in (-1, 1)]
    assert printed_diffs(harness.replay(*arguments, expect=2).stdout) == expected


def test_a_handful_is_printed_whole_with_named_calls(real):
    chosen = sorted(differing(real[1]).values(), key=lambda row: -int(row["Base ActualCodeBytes"]))[:3]
    contexts = [row["Context"] for row in chosen]
    output = harness.replay(*option_diff("-c", ",".join(contexts), real[2][-1]), expect=2).stdout
    assert sorted(printed_diffs(output)) == sorted(contexts) and "lines left out" not in output
    assert len(re.findall(r"^[ -] 0000 ", output, re.M)) >= 3 and re.search(r"call qword ptr \[System\.", output)


@pytest.mark.parametrize("fault", ["crash", "miss", "change"])
def test_a_fault_under_jitdisasm_gives_our_listing_and_the_same_rows(real, tmp_path, fault):
    diffs = dict(list(differing(real[1]).items())[:2])
    side = harness.fixture_side("diff", "disasm", FixtureDisasm=fault)
    arguments = option_diff(*side, "-c", ",".join(diffs), real[2][-1], "-report", tmp_path)
    for row in harness.rows(tmp_path, *arguments, expect=2):
        before = diffs.pop(row["Context"])
        assert {name: row[name] for name in before} == before
        for side in ("Base", "Diff"):
            text = (tmp_path / side.lower() / f"{row['Context']}.dasm").read_text()
            assert "Disassembled by replay" in text and FOOTER.search(text)[1] == row[f"{side} ActualCodeBytes"]
    assert not diffs


def test_what_a_checked_jit_adds_is_kept(real, tmp_path, chromium):
    context, row = next(iter(differing(real[1]).items()))
    base = harness.fixture_side("base", "disasm", FixtureDisasm="checked", FixtureScore=3)
    diff = harness.fixture_side("diff", "disasm", harness.copy_of(workloads.jit(), tmp_path), FixtureScore=6)
    diff[1] = harness.copy_of(diff[1], tmp_path, "fixture.so")
    harness.replay(*base, *diff, *OPTIONS, "-c", context, real[2][-1], "-report", tmp_path, expect=2)
    assert (tmp_path / f"base/{context}.dasm").read_text().endswith(
        f"7, prolog size 1, PerfScore 3.50 (MethodHash=1) for method {row['Method full name']} (FullOpts)\n")
    assert ["PerfScore", "3.5", "6.5", "+3", "+85.71%"] in table_of(summary_of(tmp_path), "Metrics")
    chromium.open(tmp_path / "index.html")
    chromium.picked()
    assert "  PerfScore: 3.50 -> 6.50" in chromium.texts("#listing div")


def test_one_edit_in_many_methods_is_one_example(tmp_path):
    harness.replay(*planted("*:diff", "-c", "1-40", harness.features(), "-report", tmp_path), expect=2)
    summary = summary_of(tmp_path)
    assert summary.count("```diff") == 1 and "in 40 methods with this edit" in summary


def test_a_tpdiff_is_reported_in_instructions(tmp_path):
    arguments = option_diff("-c", "1-3", harness.features(), "-results", tmp_path / "results.db")
    rows = harness.rows(tmp_path, "tpdiff", *arguments)
    harness.replay("report", "-o", tmp_path, tmp_path / "results.db")
    base, diff = (sum(int(row[f"{side} instructions"]) for row in rows) for side in ("Base", "Diff"))
    assert table_of(summary_of(tmp_path), "Overall")[0][7:9] == [f"{base:,}", f"{diff - base:+,}"]


def test_a_report_says_when_nothing_was_compared(tmp_path):
    harness.replay(*planted("*:miss", "-c", "1-9", harness.features(), "-report", tmp_path), expect=3)
    summary = summary_of(tmp_path)
    assert "## Nothing was compared" in summary and "missed 9 (100.00%)" in summary
    assert not re.search(r"No diffs|\bnan\b|\binf\b", summary)
    assert table_of(summary, "Misses")[0][:3] == ["9", "getClassSize", "1"]


def test_one_jit_gets_a_report_of_its_failures_and_misses(tmp_path, chromium):
    side = harness.fixture_side("base", "fault", FixtureFaults="2:miss,3:assert,5:assert")
    harness.replay(*side, "-c", "1-9", harness.features(), "-report", tmp_path, expect=1)
    assert sorted(files_of(tmp_path)) == ["index.html", "summary.md"]
    [failure] = table_of(summary_of(tmp_path), "Failures")
    assert failure[0] == "2" and "planted != nullptr" in failure[1]
    chromium.open(tmp_path / "index.html")
    assert chromium.picked() == "3" and "planted != nullptr" in chromium.texts("#listing")[0]
    assert chromium.column("Kind") == ["failed", "failed", "missed"]


def test_a_side_without_code_is_a_diff_without_a_size(tmp_path, chromium):
    harness.replay(*planted("2:skip", "-c", "1-3", harness.features(), "-report", tmp_path), expect=2)
    assert "1 of 3 compared contexts differ: 0 bytes" in summary_of(tmp_path)
    chromium.open(tmp_path / "index.html")
    assert chromium.picked() == "2" and "Only the base side made code" in chromium.texts("#listing")[0]


def test_many_collections_fit_a_comment_and_keep_their_listings_apart(tmp_path, chromium):
    stores = [shutil.copy(harness.features(), tmp_path / f"{'_|' * 60} {i}.db") for i in range(40)]
    report = tmp_path / "report"
    harness.replay(*planted("1:diff,2:miss", "-c", "1-2", *stores, "-report", report), expect=2)
    summary = summary_of(report)
    assert len(summary) < 65536 and "More rows in index.html" in summary
    assert table_of(summary, "Overall")[0][:3] == ["(all)", "40", "40"]
    assert len(list(report.glob("base/*/1.dasm"))) == 40
    chromium.open(report / "index.html", "#37/1")
    assert chromium.picked() == "37/1"
    link = chromium.value("document.querySelector('#facts a[href^=diff]').getAttribute('href')")
    assert link.startswith("diff/37-") and (report / link).is_file()


def test_a_report_replaces_the_earlier_one_and_nothing_else(tmp_path):
    store, report = harness.features(), tmp_path / "a folder/report"
    harness.replay(*planted("*:diff", "-c", "1-3", store, shutil.copy(store, tmp_path), "-report", report), expect=2)
    own = {"notes.md", "base/1.dasm.txt", "diff/2-mch/mine.dasm"}
    for name in own:
        (report / name).write_text("mine")
    harness.replay(*planted("*:diff", "-c", "4,5", store, "-report", report), expect=2)
    harness.replay(*planted("*:diff", "-c", "5", store, "-report", report), expect=2)
    assert set(files_of(report)) == {*own, "summary.md", "index.html", "base/5.dasm", "diff/5.dasm"}
    assert not (report / "base/1-mch").exists()


def test_a_collection_among_an_earlier_reports_listings_is_not_removed(tmp_path):
    job = planted("1:diff", "-c", "1", "-report", tmp_path)
    harness.replay(*job, harness.features(), expect=2)
    store = shutil.copy(harness.features(), tmp_path / "base/77.dasm")
    before = files_of(tmp_path)
    for more in ([harness.features()], [store, "-force"]):
        assert f"would replace {store}," in harness.replay(*job, *more, expect=255).stderr
        assert files_of(tmp_path) == before


@pytest.mark.parametrize("taken", ["", "index.html", "summary.md", "base", "diff/7.dasm"])
def test_a_bad_folder_is_refused_before_the_run(tmp_path, taken):
    path = Path(f"{tmp_path}/report/{taken}".rstrip("/"))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    before = files_of(tmp_path)
    arguments = planted("1:print", "-c", "1", harness.features(), "-report", tmp_path / "report")
    result = harness.replay(*arguments, expect=255)
    assert not result.stdout and result.stderr.count("\n") == 1 and f"{tmp_path}/report" in result.stderr
    assert files_of(tmp_path) == before


def test_hostile_names_stay_text(tmp_path, chromium):
    compiled = workloads.assembly("names")
    program = Path(shutil.copytree(compiled.parent, tmp_path / "names")) / compiled.name
    program.write_bytes(re.sub(rb"Placeholder[A-Za-z]+_+", lambda name: (name[0][11:17] + HOSTILE).ljust(len(name[0])),
                               compiled.read_bytes()))
    store, report = tmp_path / "<b>`'|.db", tmp_path / "report"
    harness.record(store, workloads.program(program))
    sides = ["-base", workloads.jit(), "-jit2option", "JitNoInline=1", "-name", "Names:Caller*", store]
    output = harness.replay(*sides, "-report", report, expect=2).stdout
    texts = [output, *(content.decode() for content in files_of(report).values())]
    assert not any(re.search("[\x00-\x09\x0b-\x1f\udc80-\udcff]", text) for text in texts)
    assert f"[Names:Inline{AS_TEXT}" in output
    [dasm] = (report / "diff").iterdir()
    assert FOOTER.search(dasm.read_text())[2].startswith(f"Names:Caller{AS_TEXT}")

    summary = summary_of(report)
    [inlinee] = table_of(summary, "Inlines gained and lost")
    assert inlinee[:2] == ["0", "1"] and inlinee[2].startswith(f"Names:Inline{AS_TEXT}")
    outside_blocks = re.sub(r"^(```+)\w+\n.*?^\1$", "", summary, flags=re.S | re.M)
    assert "````diff" in summary and not re.search("<img|<b>|</script|`|@", outside_blocks)

    chromium.open(report / "index.html")
    chromium.picked()
    chromium.click("#tabs button", "Inlines")
    start = AS_TEXT.partition("\\")[0]
    for place in ("#name", "#rows", "#listing .added", "#listing > .removed", "#section"):
        assert any(start in text for text in chromium.texts(place)), place
    assert not chromium.texts("img, main b, #section b")


def test_the_page_sorts_filters_and_links_without_a_network(real, chromium):
    report, rows, _ = real
    diffs = differing(rows)
    chromium.open(report / "index.html")
    assert abs(growth(diffs[chromium.picked()])) == max(abs(growth(row)) for row in diffs.values())
    assert sum(int(count or 0) for count in chromium.value(
        "[...document.querySelectorAll('#chart button')].map(bar => bar.firstChild.textContent)")) == len(diffs)
    assert len(chromium.column("Context")) < 30

    chromium.click("#heads button", "Bytes")
    assert growth(diffs[chromium.picked()]) == max(map(growth, diffs.values()))
    chromium.click("#heads button", "Bytes")
    assert growth(diffs[chromium.picked()]) == min(map(growth, diffs.values()))
    second = chromium.column("Context")[1]
    chromium.press("j")
    assert chromium.picked() == second and chromium.value("location.hash") == f"#{second}"

    chromium.press("/", *"SPAN -byte")
    names = [row["Method full name"].lower() for row in rows if row["Diff reason"] or row["Failure"]]
    matching = sum("span" in name and "byte" not in name for name in names)
    assert 0 < matching < len(names) and chromium.texts("#count")[0].startswith(f"{matching} of {len(names)} shown")
    chromium.press("Escape")
    chromium.click("#chart button:nth-child(10)")
    assert chromium.texts("#count")[0].startswith(f"{sum(growth(row) == 0 for row in diffs.values())} of")
    assert [url for url in chromium.requests if not url.startswith("blob:")] == [(report / "index.html").as_uri()]

    chromium.value(f"location.hash = '#{second}'")
    chromium.wait(f"document.querySelector('#facts a').hash == '#{second}'")
    assert chromium.texts("#name") == [diffs[second]["Method full name"]]


def test_the_pages_listing_is_the_terminals_with_operands_marked(real, chromium):
    report, rows, arguments = real
    outputs = ((context, harness.replay(*option_diff("-c", context, arguments[-1]), expect=2).stdout)
               for context, row in differing(rows).items()
               if 300 < int(row["Base ActualCodeBytes"]) < 1500
               and row["Base ReadOnlyDataBytes"] == row["Diff ReadOnlyDataBytes"] == "0")
    context, output = next((context, output) for context, output in outputs
                           if re.search(r"^- \w{4} {7}", output, re.M) and re.search(r"^\+ {6}\w{4}  ", output, re.M))
    chromium.open(report / "index.html", f"#{context}")
    chromium.picked()
    chromium.press("a")
    for mark, kind in (("-", "removed"), (r"\+", "added")):
        printed = re.findall(f"^{mark} [0-9a-f ]{{4}} [0-9a-f ]{{4}}  (.*?)(?:  ;.*)?$", output, re.M)
        shown = [text.partition("  ;")[0] for text in chromium.texts(f".half.{kind} > :last-child")]
        assert printed and shown == printed
    assert chromium.value("markedTexts(['add rax, [rbx + 8]', 'add rcx, [rbx + 16]'])"
                          ".map(parts => parts.filter(part => part.tagName).map(part => part.textContent))") == [
        ["rax", "8"], ["rcx", "16"]]
