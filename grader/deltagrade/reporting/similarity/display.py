"""A comparison in the terminal, and as a page."""

from pathlib import Path

from rich.table import Table
from rich.text import Text

from deltagrade.reporting.feedback.rendering import environment, save_page
from deltagrade.reporting.similarity.comparing import MOST_WITH_PASSAGES, Comparison, Pair
from deltagrade.reporting.similarity.evidence import PassageLine
from deltagrade.terminal import console, printable, say

PAGE = "similar.html"
MOST_LISTED = 30
PASSAGES_SHOWN = 3
CAUTION = "Similarity is a reason to look, not proof of copying. No mark has changed."


def write_page(comparison: Comparison, results: Path) -> Path:
    """Writes similar.html into the results folder, and returns its path."""
    template = environment("deltagrade.reporting.similarity").get_template(PAGE)
    page = template.render(
        comparison=comparison, headline=_headline(comparison), most=MOST_WITH_PASSAGES, caution=CAUTION
    )
    save_page(results / PAGE, page)
    return results / PAGE


def show(comparison: Comparison, in_full: int) -> None:
    """Prints the pairs, the first `in_full` of them side by side."""
    say(_headline(comparison), style="bold")
    for rank, pair in enumerate(comparison.pairs[: max(MOST_LISTED, in_full)], 1):
        say(f"\n{rank}. {_one_line(pair.first.label)} and {_one_line(pair.second.label)}", style="bold")
        say(f"   Evidence {pair.evidence:.0f}: {pair.summary}.")
        if rank <= in_full and pair.passages:
            console().print(_side_by_side(pair))
            if (more := len(pair.passages) + pair.more_passages - PASSAGES_SHOWN) > 0:
                say(f"   And {more:,} more shared {'passages' if more > 1 else 'passage'}.")
        for value in pair.wrong_values if rank <= in_full else ():
            say(f"   Both: {_one_line(value.call)}: {_one_line(value.problem)}.")
    if comparison.pairs:
        say(f"\n{CAUTION}")


def _headline(comparison: Comparison) -> str:
    count = len(comparison.pairs)
    found = "no pair stands" if not count else "1 pair stands" if count == 1 else f"{count:,} pairs stand"
    headline = f"Among {comparison.compared:,} with code of their own, {found} out."
    if comparison.like_solution:
        headline += f" The solution's own code is in {comparison.like_solution:,}."
    return headline


def _side_by_side(pair: Pair) -> Table:
    table = Table(show_lines=True, expand=True)
    for author in (pair.first, pair.second):
        table.add_column(Text(_one_line(author.label)), ratio=1, overflow="fold")
    for passage in pair.passages[:PASSAGES_SHOWN]:
        table.add_row(_marked(passage.first), _marked(passage.second))
    return table


def _marked(lines: list[PassageLine]) -> Text:
    return Text("\n").join(
        Text(f"{'=' if line.shared else ' '} {printable(line.text)}", "yellow" if line.shared else "")
        for line in lines
    )


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))
