"""`./dev bench [NAME [ARGUMENT...]]` runs tests/bench/NAME.py, by default speed.py; `list` names them all."""
import ast
import importlib
import os
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def benchmarks():
    """The first line of each one's description, by name."""
    trees = {path.stem: ast.parse(path.read_text()) for path in sorted(FOLDER.glob("*.py")) if path.stem != "bench"}
    return {name: ast.get_docstring(tree).splitlines()[0] for name, tree in trees.items()
            if any(isinstance(node, ast.FunctionDef) and node.name == "main" for node in tree.body)}


def run(name="speed", *arguments):
    known = benchmarks()
    if name not in known:
        print("\n".join(f"{other:12} {description}" for other, description in known.items()))
        return 0 if name == "list" else f"there is no benchmark {name}"
    sys.path.append(str(FOLDER.parent / "e2e/helpers"))
    with tempfile.TemporaryDirectory(prefix="replay-bench-") as folder:
        os.environ.setdefault("REPLAY_TEST_SHARED", f"{folder}/shared")
        os.environ["REPLAY_CACHE"] = f"{folder}/cache"
        return importlib.import_module(name).main(list(arguments))


if __name__ == "__main__":
    sys.exit(run(*sys.argv[1:]))
