"""Writes the headers of a release that does not exist: .NET 10 with a new GUID, two more methods and a grown struct."""
import itertools
import re
import shutil
import sys
from pathlib import Path

import workloads

GUID = "0123abcd-0001-f002-8001-020304050607"
HANDLES = {"class": "CLASS", "method": "METHOD", "field": "FIELD", "module": "MODULE", "object": "OBJECT",
           "context": "CONTEXT", "cursor": "ARG_LIST", "handle": "GENERIC"}
TYPES = {**{name: f"CORINFO_{kind}_HANDLE" for name, kind in HANDLES.items()}, "char16": "char16_t",
         **{f"{sign}{bits}": f"{prefix}int{bits}_t" for sign, prefix in ("uu", ("i", "")) for bits in (8, 16, 32, 64)}}
VAR_LOC = "struct VarLoc { uint32_t vlType; union { uint32_t words[3]; void *memory; }; };"


def sections(text):
    """Each heading's words, with the lines under it."""
    found, heading = {}, None
    for line in text.split("\nmeaning\n")[0].splitlines():
        if line.startswith(" "):
            found[heading].append(line.strip())
        elif line and not line.startswith("#"):
            heading = tuple(line.split()[:2])
            found[heading] = []
    return found


def _type(text):
    return re.sub(r"\w+", lambda word: TYPES.get(word[0], word[0]), text)


def _field(kind, name):
    element, bracket, length = kind.partition("[")
    return f"{_type(element)} {name}{bracket}{length};"


def _struct(name, abi, written):
    """The struct's definition, after those of the structs that it holds."""
    if name in written or ("struct", name) not in abi:
        return []
    written.add(name)
    fields = [line.split() for line in abi["struct", name]]
    inner = [text for _, kind, _ in fields for text in _struct(kind.split("[")[0], abi, written)]
    groups = [[_field(*field[1:]) for field in group] for _, group in itertools.groupby(fields, lambda f: f[0])]
    members = [group[0] if len(group) == 1 else f"union {{ {' '.join(group)} }};" for group in groups]
    if name == "CORJIT_FLAGS":
        members.insert(0, _enum("CorJitFlag", abi))
    return [*inner, VAR_LOC if name == "VarLoc" else f"struct {name} {{ {' '.join(members)} }};"]


def _enum(name, abi):
    return f"enum {name} {{ {', '.join('{1} = {0}'.format(*line.split()) for line in abi['enum', name])} }};"


def _method(line):
    name, parameters, result = re.fullmatch(r"(\w+)\((.*)\)(?: -> (.*))?", line).groups()
    return f"virtual {_type(result or 'void')} {name}({_type(parameters)}) {{ {'return {};' if result else ''} }}"


def write_headers(folder):
    """Returns the methods of ICorJitInfo, as the description should list them."""
    abi = sections((workloads.ROOT / "jitiface/description/data/net10.abi").read_text())
    methods = abi["interface", "ICorJitInfo"]
    methods[3:3] = ["getMethodWeight(method) -> u32", "getMethodShape(method, u32*)"]
    abi["struct", "CORINFO_EE_INFO"].insert(1, "new u32 grownField")

    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(workloads.ROOT / "tests/fixtures/derive/corinfoinstructionset.h", folder)
    structs, written = [name for kind, name in abi if kind == "struct"], set()
    lines = ["#pragma once", "#include <stddef.h>", "#include <stdint.h>", '#include "corinfoinstructionset.h"',
             "#ifdef OWN_GUID", "struct GUID { uint32_t a; uint16_t b, c; uint8_t d[8]; };", "#endif",
             "constexpr GUID JITEEVersionIdentifier = {0x0123abcd, 1, 0xf002, {0x80, 1, 2, 3, 4, 5, 6, 7}};",
             *(f"typedef struct CORINFO_{kind}_STRUCT_ *CORINFO_{kind}_HANDLE;" for kind in HANDLES.values()),
             *(_enum(name, abi) for kind, name in abi if kind == "enum" and name not in ("CorJitFlag", "macros")),
             *(f"struct {name};" for name in structs),
             *(text for name in structs for text in _struct(name, abi, written)),
             *(f"struct {name} {{ {' '.join(map(_method, abi[kind, name]))} }};"
               for kind, name in abi if kind == "interface")]
    (folder / "patchpointinfo.h").touch()
    (folder / "corjit.h").write_text("\n".join(lines) + "\n")
    return methods


if __name__ == "__main__":
    write_headers(Path(sys.argv[1]))
