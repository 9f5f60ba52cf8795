"""Runs `replay minimize`, and reads what it prints."""
import re
import shlex

import harness
import workloads


class Account:
    def __init__(self, result):
        self.text, self.errors = result.stdout, result.stderr
        rows = re.findall(r"^(\S.*?) +(\d+) +(\d+)$", self.text, re.M)
        self.before = {name: int(size) for name, size, _ in rows}
        self.after = {name: int(size) for name, _, size in rows}

    def sections(self, title):
        """The lines under each heading that begins so."""
        return [part.splitlines()[1:] for part in self.text.split("\n\n") if part.startswith(title)]

    def line(self, title):
        return re.search(f"^{title}[^:]*: (.*)$", self.text, re.M)[1]

    @property
    def opcodes(self):
        """Of the method itself, without nops."""
        return re.findall(r"IL_\w+: +(?!nop)(\S+)", "\n".join(self.sections("IL of")[0]))

    @property
    def edits(self):
        return self.sections("An edit of the original diff")

    @property
    def command(self):
        return workloads.Command(shlex.split(self.sections("To replay it")[0][0]), {})


def minimize(output, *arguments, **options):
    return Account(harness.replay("minimize", "-o", output, *arguments, **options))
