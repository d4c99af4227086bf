"""Write a manual page from a template, putting what the program's --help says in place of @HELP@."""

import argparse
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path


def escape(text: str) -> str:
    """Make text literal for roff."""
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def describe(program: Path, command: list[str]) -> Iterator[str]:
    """Yield the roff for one command, then for each of its subcommands."""
    text = subprocess.run([program, *command, "--help"], check=True, capture_output=True, text=True).stdout
    if command:
        yield ".SS " + escape(" ".join([program.name, *command]))
    subcommands: list[str] = []
    heading = previous = ""
    for line in text.replace(str(program), program.name).splitlines():
        entry = re.fullmatch(r"  (\S.*?)(?: {2,}(.*))?", line.rstrip())
        if entry and heading == "Subcommands:":
            subcommands.append(entry[1])
        elif entry and not entry[1].startswith("-h"):
            yield f".TP\n\\fB{escape(entry[1])}\\fR"
            if entry[2]:
                yield escape(entry[2])
        elif line.startswith("   "):
            yield escape(line.strip())
        elif re.fullmatch(r"\w+:", line):
            heading = line
        elif line and not entry:
            continues = previous and not line.startswith("Usage:")
            yield escape(line) if continues else ".PP\n" + escape(line)
        previous = line
    for name in subcommands:
        yield from describe(program, [*command, name])


def main() -> None:
    """Fill in one template."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("template", "program", "page"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    page = arguments.template.read_text(encoding="utf-8")
    if "@HELP@" in page:
        page = page.replace("@HELP@", "\n".join(describe(arguments.program, [])))
    arguments.page.parent.mkdir(parents=True, exist_ok=True)
    arguments.page.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
