"""The guide's commands run as written, and the manual's links lead somewhere."""
import re

import pytest

import workloads

DOCS = workloads.ROOT / "docs"
PAGES = [workloads.ROOT / "README.md", workloads.ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (DOCS / "guide.md").read_text(), re.M | re.S)


def without_numbers(text):
    """Counts vary with the SDK and the processor, and the guide wraps long lines."""
    return " ".join(re.sub(r"[+-]?\d[\d,.]*", "N", text).split())


def test_the_guide_runs_as_written(tmp_path):
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(workloads.RELEASE_BUILD / "bin")
    script = "".join(blocks("sh"))
    note_failures = f"trap 'echo $? >>{tmp_path}/codes' ERR\n"
    shell = workloads.Command(["bash", "-c", note_failures + script], workloads.hidden_instruction_sets())
    run = shell.run(cwd=tmp_path)

    assert (tmp_path / "codes").read_text().split() == re.findall(r"# exits (\d+)", script), run.stderr
    for shown in blocks("text"):
        assert without_numbers(shown) in without_numbers(run.stdout)
    assert "; Assembly listing for method System.MemoryExtensions:<Trim>g__TrimFallback" in run.stdout
    [folder] = (tmp_path / "build").glob("tmp.*")
    assert re.search(r"^## \d+ of \d+ compared contexts differ", (folder / "report/summary.md").read_text(), re.M)
    assert (folder / "report/index.html").exists() and (folder / "repro.db").exists()


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub forms them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """(file, anchor) for each relative link."""
    targets = [target.partition("#") for target in re.findall(r"\]\(([^):]+)\)", prose(page))]
    return [(page.parent / name if name else page, anchor) for name, _, anchor in targets]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for file, anchor in links(page):
        assert file.is_file()
        assert not anchor or anchor in anchors(file)


def test_the_manual_is_short_and_the_readme_lists_all_of_it():
    pages = set(DOCS.rglob("*.md"))
    assert len(pages) <= 13
    assert pages <= {file for file, _ in links(workloads.ROOT / "README.md")}
