"""Checks includes against cmake/layers.txt. Takes paths relative to the checkout, and exits 1 on a finding."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = Path(__file__).resolve().parents[2] / "cmake/layers.txt"
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
UNAWARE = {("collections", "diff"), ("diff", "collections")}


def read_layers(text: str) -> dict[str, set[str]]:
    """Gives each folder with all that it may include."""
    layers: dict[str, set[str]] = {}
    for folder, used in re.findall(r"^([a-z/]+):(.*)$", text, re.M):
        for other in used.split():
            if other not in layers or (folder.split("/")[0], other.split("/")[0]) in UNAWARE:
                sys.exit(f"cmake/layers.txt: {folder} may not use {other}")
        layers[folder] = {folder}.union(*(layers[other] for other in used.split()))
    return layers


def findings(path: Path, layers: dict[str, set[str]]) -> Iterator[str]:
    folder = str(path.parent)
    if path.parts[0] == "tests":
        return
    if folder not in layers:
        yield f"{path}: {folder} is not in cmake/layers.txt"
        return
    tops = {name.split("/")[0] for name in layers} | {"tests"}
    for number, line in enumerate(path.read_text(errors="replace").splitlines(), 1):
        include = INCLUDE.match(line)
        parts = Path(include[1]).parts if include else ()
        if ".." in parts:
            yield f"{path}:{number}: name {include[1]} from the top of the checkout"
        elif parts and parts[0] in tops and "/".join(parts[:-1]) not in layers[folder]:
            yield f"{path}:{number}: {folder} may not include {include[1]}"


if __name__ == "__main__":
    all_layers = read_layers(LAYERS.read_text())
    sys.exit("\n".join(finding for name in sys.argv[1:] for finding in findings(Path(name), all_layers)) or 0)
