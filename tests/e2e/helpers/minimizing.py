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
    return Account(harness.replay("minimize", "-force", "-o", output, *arguments, **options))


def differing(rows):
    """The contexts that differ with only their own answers."""
    return [row["Context"] for row in rows if row["Diff reason"] and row["Borrowed answers"] == "0"]


def hunks(option, store, context):
    tool = workloads.RELEASE_BUILD / "tests/diff_hunks"
    return set(workloads.Command([tool, workloads.jit(), option, store, context], {}).run().stdout.split())


def check_keeps_an_edit(account, option, store, context, repro):
    account.command.run(expect=2)
    assert hunks(option, repro, 1) & hunks(option, store, context), account.text
