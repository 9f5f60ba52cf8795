"""Results files, `replay report`, and shards on other machines."""
import json
import os
import random
import re
import shutil
import sqlite3
import textwrap

import pytest

import harness
import known_sides
import loopback
import workloads

FAULTS = "2:diff,3:segv,4:miss,5:assert,6:skip,9:diff,20:diff"


def faulty(faults=FAULTS):
    return [*known_sides.faulty(faults), "-no-cache"]


def shard(folder, name, index, count, *arguments):
    path = folder / f"{name}{index}.db"
    assert harness.replay(*arguments, "-shard", f"{index}/{count}", "-results", path, expect=None).returncode <= 3
    return path


def outputs(folder):
    folder.mkdir()
    return ["-details", folder / "details.csv", "-json", folder / "summary.json"]


def written(folder, result):
    """All that a run wrote, but for its command line, and the registers and JIT's folder in a failure's triage."""
    files = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}
    summary = json.loads(files.pop("summary.json"))
    del summary["command"]
    printed = re.sub(r"(?m)^ +r\w+ +[0-9a-f]{16} .*\n", "", result.stdout)
    printed = re.sub(r"(Fault: in the JIT, )\S*/", r"\1", printed)
    return {"code": result.returncode, "printed": printed, "json": summary, **files}


def refusal(*arguments):
    result = harness.replay("report", *arguments, expect=255)
    assert result.stdout == "" and result.stderr.count("\n") == 1
    return result.stderr


@pytest.mark.parametrize("seed", range(3))
def test_shards_in_any_order_give_the_single_run(tmp_path, seed):
    generator = random.Random(seed)
    runtime = ("10.0.15", "11.0.0", "10.0.15")[seed]
    stores = [harness.features(runtime), harness.features(tiered=True)][:1 + seed // 2]
    job = [*(["-base", workloads.jit(runtime), "-jit2option", "force", "JitEnablePhysicalPromotion=0", "-no-cache"]
             if seed == 1 else faulty()), *stores]
    single = harness.replay(*job, *outputs(tmp_path / "single"), "-report", tmp_path / "single/report", expect=None)
    count = generator.randint(2, 4)
    files = [shard(tmp_path, "s", index + 1, count, *job) for index in range(count)]
    generator.shuffle(files)
    merged = harness.replay("report", *files, *outputs(tmp_path / "merged"), "-o", tmp_path / "merged/report",
                            expect=None)
    expected = written(tmp_path / "single", single)
    assert expected["json"]["differing"] > 0 and bool(expected["json"]["reported_metrics"]) == (seed == 1)
    assert "report/summary.md" in expected
    assert written(tmp_path / "merged", merged) == expected


def test_runs_over_other_collections_and_empty_shards_merge(tmp_path):
    stores, job = [harness.features(), harness.features(tiered=True)], [*faulty("1:diff"), "-c", "1-2"]
    single = harness.replay(*job, *stores, *outputs(tmp_path / "single"), expect=2)
    files = [shard(tmp_path, "a", index, 3, *job, stores[0]) for index in (3, 1, 2)]
    harness.replay(*job, stores[1], "-results", tmp_path / "b.db", expect=2)
    harness.replay("report", *files, tmp_path / "b.db", "-results", tmp_path / "all.db", expect=2)
    merged = harness.replay("report", tmp_path / "all.db", *outputs(tmp_path / "merged"), expect=2)
    assert written(tmp_path / "merged", merged) == written(tmp_path / "single", single)


def test_identity_is_by_content(tmp_path):
    store, jit = harness.features(), workloads.jit()
    elsewhere = ["-base", harness.copy_of(jit, tmp_path), shutil.copy(store, tmp_path / "other name.db")]
    (tmp_path / "list.mcl").write_bytes(b"\xef\xbb\xbf2\r\n1\r\n\r\n3\r\n")
    files = [shard(tmp_path, "s", 1, 2, *elsewhere, "-c", tmp_path / "list.mcl"),
             shard(tmp_path, "s", 2, 2, "-base", jit, store, "-c", "1-3")]
    harness.replay("report", *files, "-local", jit, "-local", store, "-json", tmp_path / "s.json")
    summary = json.loads((tmp_path / "s.json").read_text())
    assert (summary["matching"], summary["base"]["jit"], summary["collections"][0]["path"]) == (3, str(jit), str(store))
    assert "is no JIT or collection of these" in refusal(*files, "-local", workloads.jit("10.0.0"))


def test_missing_repeated_and_mismatched_shards_are_refused(tmp_path):
    store, other, base = harness.features(), harness.features(tiered=True), ["-base", workloads.jit()]
    job = [*base, "-c", "1-4", store]
    first, second = (shard(tmp_path, "s", index, 2, *job) for index in (1, 2))
    assert "lack shard 2/2" in refusal(first, "-json", tmp_path / "none.json")
    assert not (tmp_path / "none.json").exists()
    assert "both shard 1/2" in refusal(first, second, first)
    assert "lack shards 1/4, 2/4, 4/4" in refusal(shard(tmp_path, "q", 3, 4, *job))
    for arguments, count, message in [
            (job, 3, "number of shards"),
            (["-base", workloads.jit("10.0.0"), "-c", "1-4", store], 2, "base JIT"),
            ([*job, "-jitoption", "JitAlignLoops=0"], 2, "base settings"),
            ([*job, "-jit2option", "JitAlignLoops=0"], 2, "kind of run"),
            ([*job, "-no-borrow"], 2, "-no-borrow"),
            ([*base, "-c", "5-8", store], 2, "selection of contexts"),
            ([*job, other], 2, "collections"),
            ([*base, "-c", "1-4", other], 2, "lack shard")]:
        assert message in refusal(first, shard(tmp_path, "m", 2, count, *arguments))
    harness.command(*job, "-shard", "2/2", "-results", second).with_settings(DOTNET_JitAlignLoops=0).run()
    assert "base settings" in refusal(first, second)


def test_bad_files_are_refused(tmp_path):
    store, path = harness.features(), tmp_path / "r.db"
    harness.replay(*faulty("2:diff"), "-c", "1-5", store, "-results", path, expect=2)
    assert path.stat().st_mode & 0o777 == 0o600 and os.listdir(tmp_path) == ["r.db"]
    good = path.read_bytes()
    assert "not a results file" in refusal(store)
    assert "not a results file" in refusal(workloads.jit())
    assert "absent.db" in refusal(tmp_path / "absent.db")
    assert "whole run" in refusal(path, path)
    assert "one of the inputs" in refusal(path, "-results", path)
    assert "one of the inputs" in refusal(path, "-json", path)
    for sql, message in [("PRAGMA user_version = 99", "format 99"), ("UPDATE totals SET differing = 0", "damaged"),
                         ("DELETE FROM rows WHERE context = 1", "damaged"), ("DELETE FROM sides", "damaged"),
                         ("UPDATE rows SET collection = 7", "damaged"), ("DROP TABLE attachments", "attachments")]:
        path.write_bytes(good)
        database = sqlite3.connect(path, isolation_level=None)
        database.execute(sql)
        database.close()
        assert message in refusal(path)
    path.write_bytes(good[:len(good) // 2])
    assert "damaged" in refusal(path)


def test_a_run_cut_short_never_passes_for_complete(tmp_path):
    job = [*faulty("*:assert"), "-c", "1-50", "-failureLimit", "2", harness.features()]
    run = harness.replay(*job, "-results", tmp_path / "r.db", expect=1)
    again = harness.replay("report", tmp_path / "r.db", "-json", tmp_path / "s.json", expect=1)
    summary = json.loads((tmp_path / "s.json").read_text())
    assert "INCOMPLETE: 48 contexts were not tried" in run.stdout and again.stdout == run.stdout
    assert (summary["complete"], summary["not_tried"], summary["failed"]) == (False, 48, 2)


def shards_script(*arguments, tmp_path, expect):
    command = workloads.Command([workloads.ROOT / "scripts/replay-shards", "-workdir", tmp_path / "remote", *arguments],
                                {"PARALLEL_HOME": str(tmp_path), "TMPDIR": str(tmp_path)})
    return command.run(expect)


def test_four_shards_over_ssh_with_one_killed_give_the_single_run(tmp_path):
    store = shutil.copy(harness.features(), tmp_path / "it's {} a $tore.db")
    job = [*faulty(), "-name", "*"]
    single = harness.replay(*job, store, *outputs(tmp_path / "single"), "-report", tmp_path / "single/report", expect=1)
    killer = tmp_path / "killer"
    killer.write_text(textwrap.dedent(f"""\
        #!/bin/bash
        [[ $* == *'-shard '* ]] && echo "${{SSH_CONNECTION%% *}} $*" >>{tmp_path}/started
        if [[ $* == *'-shard 3/4'* ]] && mkdir {tmp_path}/killed 2>/dev/null; then
            {harness.REPLAY} "$@" -repeatCount 1000000 &
            until compgen -G 'shard-3.db.part-*' >/dev/null || ! kill -0 $!; do sleep 0.02; done
            kill -KILL $!
            wait $!
            exit
        fi
        exec {harness.REPLAY} "$@"
        """))
    killer.chmod(0o755)
    with loopback.sshd(tmp_path / "ssh") as login:
        merged = shards_script("-S", login, "-replay", killer, *job, *outputs(tmp_path / "merged"),
                               "-report", tmp_path / "merged/report", "--", store, tmp_path=tmp_path, expect=1)
    started = (tmp_path / "started").read_text().splitlines()
    assert sorted(line.split("-shard ")[1][0] for line in started) == list("12334")
    assert all(line.startswith("127.0.0.1 ") for line in started)
    assert written(tmp_path / "merged", merged) == written(tmp_path / "single", single)
    assert not [path for path in (tmp_path / "remote").rglob("*") if path.is_file()]


def test_a_shard_that_always_fails_gives_no_report(tmp_path):
    with loopback.sshd(tmp_path / "ssh") as login:
        result = shards_script("-S", login, "-replay", harness.RELEASE_REPLAY, "-tries", "1", "-base", workloads.jit(),
                               "-c", "99999", "-json", tmp_path / "s.json", "--", harness.features(), tmp_path=tmp_path,
                               expect=255)
    assert "there is no context 99999" in result.stderr and "there is no report" in result.stderr
    assert not (tmp_path / "s.json").exists()


def test_the_script_refuses_before_it_connects(tmp_path):
    job = ["-replay", harness.REPLAY, "-base", workloads.jit()]
    for arguments, message in [([*job, "--", harness.features()], "give -S"),
                               (["-S", ":", *job, "--", harness.features()], "over ssh"),
                               (["-S", ":", *job, "--", tmp_path / "absent"], "cannot read")]:
        assert message in shards_script(*arguments, tmp_path=tmp_path, expect=255).stderr
    assert os.listdir(tmp_path) == []


def test_the_example_workflow_compares_and_writes_the_job_summary(tmp_path):
    step = (workloads.ROOT / "docs/examples/jit-pr.yml").read_text().split("- name: Compare\n        run: |\n")[1]
    for side in ("base", "diff"):
        (tmp_path / side).mkdir()
        harness.copy_of(workloads.jit(), tmp_path / side, "libclrjit.so")
    settings = {"PATH": f"{harness.REPLAY.parent}:{os.environ['PATH']}", "GITHUB_STEP_SUMMARY": "job.md"}
    command = workloads.Command(["bash", "-eo", "pipefail", "-c", textwrap.dedent(step.split("\n\n")[0])], settings)
    command.run(1, cwd=tmp_path)
    shutil.copy(harness.features(), tmp_path / "csc.db")
    command.run(0, cwd=tmp_path)
    assert "JitAlignLoops=0" in (tmp_path / "job.md").read_text()
