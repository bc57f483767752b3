"""Writes docs/cli.md from the commands themselves: `make docs`."""

from enum import Enum

import typer.main

from seav_cli.cli.app import app

_FEWEST_SHARED = 3


def reference():
    blocks = ["# Commands", "Generated from the code by `make docs`. Every command also takes `--help`."]
    described = set()
    for name, command in _commands(typer.main.get_command(app), "seav"):
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        options = [p for p in command.params if p.param_type_name == "option"]
        shared = [option for option in options if _line(option) in described]
        shared = shared if len(shared) >= _FEWEST_SHARED else []
        blocks += [f"## `{' '.join([name, *(argument.metavar for argument in arguments)])}`", command.help]
        if lines := [_line(each) for each in (*arguments, *options) if each not in shared]:
            blocks.append("\n".join(["| | |", "|---|---|", *lines]))
        if shared:
            blocks.append(f"As above: {', '.join(f'`{option.opts[0]}`' for option in shared)}.")
        described.update(map(_line, options))
    return "\n\n".join(blocks) + "\n"


def _commands(command, name):
    if not hasattr(command, "commands"):
        yield name, command
    for child, found in getattr(command, "commands", {}).items():
        yield from _commands(found, f"{name} {child}")


def _line(parameter):
    value = parameter.metavar or ("|".join(type(parameter.default)) if isinstance(parameter.default, Enum) else "")
    usage = value if parameter.param_type_name == "argument" else f"{parameter.opts[0]} {value}".strip()
    has_default = parameter.default is not None and parameter.default is not False
    text = parameter.help + (f" Default: `{parameter.default}`." if has_default else "")
    return "| `{}` | {} |".format(*(cell.replace("|", "\\|") for cell in (usage, text)))


if __name__ == "__main__":
    print(reference(), end="")
