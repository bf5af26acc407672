"""--help in sections. Typer's own panels need Rich, which is slow to import."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

# An option that is not listed is an everyday one, and comes before these.
SECTIONS = {
    "Labels and numbers in the source": (
        "label_separator label_names label_threshold category_columns decimal_mark"
    ),
    "The source's format": "source_format encoding delimiter quote no_header sheet source_table",
    "Resources": "memory_limit threads dask",
    "Features and calibration": (
        "ngrams cooccurrence stop_words min_count subwords max_features calibrate"
    ),
    "The papers' settings": (
        "form alpha delta epsilon width widths l2 values guided selection companions chi_weight "
        "mi_weight"
    ),
}


class CommandsByTask(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        tasks: dict[str, list[tuple[str, str]]] = {}
        longest = max(map(len, self.commands))
        for name, command in self.commands.items():
            line = name.ljust(longest), command.get_short_help_str(limit=200)
            tasks.setdefault(vars(command)["rich_help_panel"], []).append(line)
        _write(tasks, formatter)


class OptionsInSections(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [each for each in self.params if each.param_type_name == "argument"]
        return ["[OPTIONS]", *(str(each.metavar) for each in arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        titles = {name: title for title, names in SECTIONS.items() for name in names.split()}
        sections: dict[str, list[tuple[str, str]]] = {
            title: [] for title in ("Arguments", "Options", *SECTIONS)
        }
        for parameter in self.get_params(ctx):
            if parameter.param_type_name == "argument":
                # Typer would add the argument's Python type.
                sections["Arguments"].append((str(parameter.metavar), vars(parameter)["help"]))
            elif line := parameter.get_help_record(ctx):
                sections[titles.get(str(parameter.name), "Options")].append(line)
        _write(sections, formatter)


def _write(sections: dict[str, list[tuple[str, str]]], formatter: Any) -> None:
    for title, lines in sections.items():
        if lines:
            with formatter.section(title):
                formatter.write_dl(lines)
