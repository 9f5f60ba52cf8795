"""Checks that includes point one way. Takes paths relative to the checkout, and exits 1 on a finding."""
import re
import sys
from pathlib import Path

MAY_INCLUDE = {
    "support": {"support"},
    "jitiface": {"support", "jitiface"},
    "collections": {"support", "jitiface", "collections"},
    "diff": {"support", "jitiface", "diff"},
    "replay": {"support", "jitiface", "collections", "diff", "replay"},
}
FOLDERS = {*MAY_INCLUDE, "tests"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def findings(path):
    layer = path.parts[0]
    if layer not in MAY_INCLUDE:
        return
    for number, line in enumerate(path.read_text(errors="replace").splitlines(), 1):
        include = INCLUDE.match(line)
        parts = Path(include[1]).parts if include else ()
        if ".." in parts:
            yield f"{path}:{number}: name {include[1]} from the top of the checkout"
        elif parts and parts[0] in FOLDERS - MAY_INCLUDE[layer]:
            yield f"{path}:{number}: {layer} may not include {include[1]}"


if __name__ == "__main__":
    sys.exit("\n".join(finding for name in sys.argv[1:] for finding in findings(Path(name))) or 0)
