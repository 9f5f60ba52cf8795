"""Reads a description, and makes from it a plant for everything that it says is compared."""
import dataclasses
import re

import harness

WIDTHS = {"bool": 1, "u8": 1, "u16": 2, "u32": 4, "i32": 4}


@dataclasses.dataclass(frozen=True)
class Plant:
    """What the fixture `plant` changes: an argument, or what lies at some offsets behind it."""

    method: str
    title: str
    argument: int
    width: int = 0
    offsets: tuple = ()

    def for_context(self, context):
        return ",".join(map(str, [context, self.method, self.argument, self.width, *self.offsets])) + ";"


class Description:
    def __init__(self, release):
        abi, meaning = harness.replay("iface", "show", release).stdout.split("\nmeaning\n", 1)
        self.signatures = {name: [word.strip() for word in types.split(",") if word]
                           for name, types in re.findall(r"(?m)^  (\w+)\((.*)\)", abi)}
        self.structs = {name: re.findall(r"  (\d+) (\S+) (\w+)", fields)
                        for name, fields in re.findall(r"(?m)^struct (\w+) \d+\n((?:  .*\n)*)", abi)}
        self.compared = {name: parameters.split(", ")
                         for name, parameters in re.findall(r"(?m)^(\w+)\((.*)\).* compared=", meaning)
                         if name in self.signatures}
        self.left_out = set()
        for name, lines in reversed(re.findall(r"(?m)^struct (\w+)\n((?:  .*\n)*)", meaning)):
            for word, fields in re.findall(r'  (ignored ".*"|unkeyed|compared) (.*)', lines):
                named = {(name, field) for field in fields.split()}
                self.left_out = self.left_out - named if word == "compared" else self.left_out | named

    def fields(self, struct, only=(), base=0):
        """The name, width and offsets of each number in a struct that is compared."""
        for offset, kind, name in self.structs[struct]:
            offset, element = base + int(offset), kind.split("[")[0]
            if (struct, name) in self.left_out or (only and name not in only):
                continue
            if kind.rstrip("*") not in self.structs:
                yield name, WIDTHS.get(element, 8), (offset,)
            elif kind.endswith("*"):
                yield from ((inner, width, (offset, *at)) for inner, width, at in self.fields(kind[:-1]))
            else:
                yield from self.fields(kind, base=offset)

    def plants(self):
        for method, parameters in self.compared.items():
            if self.signatures[method] and method not in ("allocMem", "allocGCInfo", "allocPgoInstrumentationBySchema"):
                yield Plant(method, f"{method} is not called", 0)
            for number, (declared, kind) in enumerate(zip(parameters, self.signatures[method]), 1):
                yield from self.plants_of(method, number, declared, kind)
        yield Plant("compileMethod", "the entry point", 4, 8, (0,))
        yield Plant("compileMethod", "the code's size", 5, 4, (0,))

    def plants_of(self, method, number, declared, kind):
        title = f"{method}({declared})"
        if declared.startswith("out "):
            return
        if kind.rstrip("*") in self.structs:
            only = re.search(r"{(.*?)}", declared)
            for name, width, offsets in self.fields(kind[:-1], only[1].split() if only else ()):
                yield Plant(method, f"{title}.{name}", number, width, offsets)
        elif declared == "hooked bytes":
            yield Plant(method, title, number, 1, (0,))
        else:
            yield Plant(method, title, number, WIDTHS.get(kind, 8))
