"""Figures as Markdown."""

import re
from typing import NamedTuple


class Row(NamedTuple):
    label: str
    figure: float
    unit: str = ""
    """With the space before it, if it takes one."""
    goal: str = ""


def by_store(columns):
    """The lines of a table. `columns` has each store's rows; a store may lack some, or all."""
    columns = {store: rows for store, rows in columns.items() if rows}
    labelled = {row.label: row for rows in columns.values() for row in rows}
    cells = [
        {row.label: number(row.figure) + row.unit for row in each} for each in columns.values()
    ]
    goal = ["Goal"] if any(row.goal for row in labelled.values()) else []
    yield from heading([""], [*columns, *goal])
    for label, row in labelled.items():
        yield line(label, *(each.get(label, "") for each in cells), *[row.goal] * len(goal))


def heading(texts, figures):
    return line(*texts, *figures), "|" + "---|" * len(texts) + "--:|" * len(figures)


def line(*cells):
    return "| " + " | ".join(cells) + " |"


def write_into(page, section, lines):
    """Replace the table that follows the line `<!-- section -->`."""
    mark, table = f"<!-- {section} -->\n", "".join(f"{each}\n" for each in lines)
    pattern = re.escape(mark) + r"(\n(\|.*\n)+)?"
    text, found = re.subn(pattern, lambda _: f"{mark}\n{table}", page.read_text())
    if not found:
        raise LookupError(f"{page} has no line {mark}")
    page.write_text(text)


def number(figure):
    if figure >= 20:
        return f"{figure:,.0f}"
    return f"{figure:.2f}" if figure < 1 else f"{figure:.1f}"
