"""A comparison as a table, for a terminal, a paper or a spreadsheet."""

import csv
import re
from collections.abc import Iterator
from io import StringIO
from typing import Any

from judgeflow.posts.write import defuse

Comparison = dict[str, Any]
Grid = list[list[str]]

HEAD = ["Metric", "System", "Value", "95% interval", "Difference", "p"]
TITLES = {
    "binary_macro_f1": "Binary macro-F1",
    "three_class_macro_f1": "Three-class macro-F1",
    "binary_accuracy": "Binary accuracy",
    "three_class_accuracy": "Three-class accuracy",
    "f1_none": "F1 none",
    "f1_enthymeme": "F1 enthymeme",
    "f1_implicit_premise": "F1 premise",
    "f1_implicit_conclusion": "F1 conclusion",
    "binary_cross_entropy": "Binary cross-entropy",
    "three_class_cross_entropy": "Three-class cross-entropy",
    "three_class_soft_cross_entropy": "Soft cross-entropy",
    "binary_brier": "Binary Brier",
    "three_class_brier": "Three-class Brier",
    "similarity": "Similarity, matched",
    "similarity_with_zeros": "Similarity, with zeros",
    "bertscore": "BERTScore, matched",
    "bertscore_with_zeros": "BERTScore, with zeros",
}
RECORDED = {"cost": ("Cost in dollars", ".4f"), "seconds": ("Time in seconds", ".1f")}
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
LATEX |= {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "*": "{*}"}
LATEX |= {mark: f"\\{mark}" for mark in "&%$#_{}"}


def _scores(comparison: Comparison) -> Iterator[tuple[str, dict[str, Any], dict[str, Any]]]:
    for metric in TITLES:
        for system in (*comparison["systems"], *comparison["baselines"]):
            if metric in system:
                yield metric, system, system[metric]


def grid(comparison: Comparison) -> Grid:
    """A metric's title stands in the first of its rows alone."""
    rows, first = [], comparison["systems"][0]
    for metric, system, score in _scores(comparison):
        interval = "{:.3f} to {:.3f}".format(*score["interval"]) if score["interval"] else ""
        gap = p = ""
        if system is not first and score["p"] is not None:
            gap = f"{score['difference']:+.3f}"
            p = "<0.001" if score["p"] < 0.001 else f"{score['p']:.3f}"
        if "significant" in score:
            p += " *" if score["significant"] else " n.s."
        name = system["name"] + " (baseline)" * ("cost" not in system)
        rows.append([TITLES[metric], name, f"{score['value']:.3f}", interval, gap, p])
    for key, (title, style) in RECORDED.items():
        known = [each for each in comparison["systems"] if each[key] is not None]
        rows += [[title, each["name"], format(each[key], style), "", "", ""] for each in known]
    titles = [None, *(row[0] for row in rows)]
    return [["" if row[0] == titles[i] else row[0], *row[1:]] for i, row in enumerate(rows)]


def verdict(comparison: Comparison) -> str:
    first, *others = comparison["systems"]
    legend = (
        f"{comparison['rows']:,} tweets. Differences are from {first['name']}, with a paired"
        " permutation test; * marks p < 0.05 after Holm's correction for the number of systems, and"
        " n.s. a difference that may be noise."
    )
    if not others:
        return legend
    apart = [each["name"] for each in others if each["binary_macro_f1"]["significant"]]
    if not apart:
        return f"{legend} On binary macro-F1, no system can be told apart from {first['name']}."
    return f"{legend} On binary macro-F1, these differ from it: {', '.join(apart)}."


def as_markdown(comparison: Comparison) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\|<>*_`\[\]&~$])", r"\\\1", " ".join(text.split()))

    rows = [HEAD, ["---", "---", *["---:"] * 4], *grid(comparison)]
    lines = [f"| {' | '.join(map(escape, row))} |" for row in rows]
    return "\n".join([*lines, "", escape(verdict(comparison))])


def as_latex(comparison: Comparison) -> str:
    def escape(text: str) -> str:
        return "".join(LATEX.get(mark, mark) for mark in " ".join(text.split()))

    def line(row: list[str]) -> str:
        return " & ".join(map(escape, row)) + r" \\"

    body = [part for row in grid(comparison) for part in [r"\midrule"] * bool(row[0]) + [line(row)]]
    table = [r"\begin{tabular}{llrrrr}", r"\toprule", line(HEAD), *body, r"\bottomrule"]
    caption = rf"\caption{{{escape(verdict(comparison))}}}"
    opening = [r"\begin{table}", r"\centering\small", caption]
    return "\n".join([*opening, *table, r"\end{tabular}", r"\end{table}"])


def as_csv(comparison: Comparison) -> str:
    writer = csv.writer(table := StringIO(), lineterminator="\n")
    fields = ["difference", "p", "p_adjusted"]
    writer.writerow(["metric", "system", "value", "low", "high", *fields])
    for metric, system, score in _scores(comparison):
        figures = [score["value"], *(score["interval"] or [None] * 2), *map(score.get, fields)]
        writer.writerow([metric, defuse(system["name"]), *figures])
    for key in RECORDED:
        for system in comparison["systems"]:
            if system[key] is not None:
                writer.writerow([key, defuse(system["name"]), system[key], *[None] * 5])
    return table.getvalue().rstrip("\n")
