"""An install and the packages, used away from the checkout by an ordinary user."""
import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

import workloads

NOBODY = 65534
AS_ORDINARY_USER = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
DEBIAN_NAMES = {"libz.so.1": "zlib1g", "libsqlite3.so.0": "libsqlite3-0", "libgcc_s.so.1": "libgcc-s1",
                "ld-linux-x86-64.so.2": "libc6"}


def output_of(*words, **options):
    return workloads.Command(words, {}).run(**options).stdout


@pytest.fixture(scope="module")
def public():
    """A folder that every user can read, unlike pytest's and perhaps the checkout."""
    with tempfile.TemporaryDirectory(prefix="replay install ") as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture(scope="module")
def installed(public):
    output_of("cmake", "--install", workloads.RELEASE_BUILD, "--prefix", public / "first", umask=0o022)
    return (public / "first").rename(public / "moved here")


@pytest.fixture(scope="module")
def packages(public):
    output_of("cpack", "--config", workloads.RELEASE_BUILD / "CPackConfig.cmake", "-B", public / "packages")
    return public / "packages"


def copy_for_everyone(source, destination):
    shutil.copytree(source, destination)
    output_of("chmod", "-R", "a+rX", destination)
    return destination


def test_a_moved_install_records_and_diffs_through_a_link(public, installed):
    runtime = copy_for_everyone(workloads.dotnet(workloads.DEFAULT).parent, public / "runtime")
    program = copy_for_everyone(workloads.assembly("features").parent, public / "program")
    home = public / "home"
    home.mkdir()
    home.chmod(0o777)
    (home / "replay").symlink_to(installed / "bin/replay")

    def replay(*words, expect):
        settings = {"HOME": str(home), "REPLAY_CACHE": str(home / "cache"), "LD_LIBRARY_PATH": "",
                    "DOTNET_TieredCompilation": "0"}
        return workloads.Command(["./replay", *words], settings).run(expect, cwd=home, **AS_ORDINARY_USER).stdout

    printed = replay("record", "-o", "my app.db", "--", runtime / "dotnet", program / "features.dll", expect=0)
    assert printed == workloads.features_output()
    assert (home / "my app.db").stat().st_uid != 0
    jit, = runtime.rglob("libclrjit.so")
    replay("-base", jit, "-jit2option", "JitEnablePhysicalPromotion=0", "-report", "out", "my app.db", expect=2)
    assert "Language:Promoted" in (home / "out/summary.md").read_text()


def contents(folder):
    return {path.relative_to(folder): (path.read_bytes(), path.stat().st_mode & 0o555)
            for path in folder.rglob("*") if path.is_file()}


def test_both_packages_hold_the_install_and_name_its_libraries(public, installed, packages):
    (deb,), (tarball,) = packages.glob("*.deb"), packages.glob("*.tar.gz")
    output_of("dpkg-deb", "--extract", deb, public / "deb")
    output_of("tar", "--extract", "--same-permissions", "--file", tarball, "--directory", public)
    assert contents(public / "deb/usr") == contents(installed)
    assert contents(public / tarball.name.removesuffix(".tar.gz")) == contents(installed)

    dynamic = output_of("readelf", "--dynamic", installed / "bin/replay", *installed.glob("lib/*/librecorder*"))
    assert set(re.findall(r"PATH\).*\[(.*)\]", dynamic)) <= {"$ORIGIN", "$ORIGIN/../lib/replay"}
    needed = {DEBIAN_NAMES.get(name, name.replace(".so.", "")) for name in re.findall(r"NEEDED.*\[(.*)\]", dynamic)}
    assert needed == {item.split()[0] for item in output_of("dpkg-deb", "--field", deb, "Depends").split(",")}


def verbs_of(installed):
    verbs = re.findall(r"^  (\w+) ", output_of(installed / "bin/replay", "--help").split("Other verbs")[1], re.M)
    assert "record" in verbs
    return verbs


def options_of(installed, *verb):
    """Each option's names and value, and its explanation."""
    return re.findall(r"^  (-.*?)  +(.*)", output_of(installed / "bin/replay", *verb, "--help"), re.M)


def test_the_man_page_has_an_entry_for_each_option_of_each_verb(installed):
    page = output_of("mandoc", "-Wwarning", "-Tascii", "-Owidth=200", installed / "share/man/man1/replay.1")
    parts = re.split(r"^([A-Z][A-Z ]+)$", re.sub(".\b", "", page), flags=re.M)
    sections = dict(zip(parts[1::2], parts[2::2]))
    for verb in [[], *([verb] for verb in verbs_of(installed))]:
        section = sections[verb[0].upper() if verb else "DESCRIPTION"]
        assert section.split("\n")[1] in sections["SYNOPSIS"]
        for names, explanation in options_of(installed, *verb):
            entry = rf"^ +{re.escape(names)}\s+{re.escape(explanation)}$"
            assert names.startswith("--help") or re.search(entry, section, re.M), (verb, names)


def completions(installed, *words):
    script = """source "$1"; COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
                function=$(complete -p replay | grep -oP -- '-F \\K\\S+') && "$function"; echo "${COMPREPLY[*]}" """
    typed = shlex.quote(str(installed / "bin/replay"))
    completion = installed / "share/bash-completion/completions/replay"
    return set(output_of("bash", "-c", script, "-", completion, typed, *words).split())


def test_completion_offers_each_verb_and_its_options(installed):
    assert completions(installed, "") == set(verbs_of(installed))
    for verb in [[], *([verb] for verb in verbs_of(installed))]:
        names = {name for names, _ in options_of(installed, *verb) for name in re.findall(r"(?<!\S)-[\w-]+", names)}
        assert completions(installed, *verb, "-") == names


@pytest.mark.parametrize("words, expected", [
    (["rec"], {"record"}),
    (["-base", "a.so", "-jit2"], {"-jit2option"}),
    (["-base", ""], set()),
    (["list", "-target", "arm"], {"arm", "arm64"}),
    (["debug", "-side", ""], {"base", "diff"}),
    (["iface", "d"], {"derive"}),
    (["record", "-o", "a.db", "--", "prlimi"], {"prlimit"}),
    (["record", "-o", "a.db", "--", "dotnet", "-"], set()),
])
def test_completion_follows_the_words_before(installed, words, expected):
    assert completions(installed, *words) == expected
