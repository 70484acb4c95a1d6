"""The rows of `predictions.csv`."""

import re

from judgeflow.records import Detection, Result

COLUMNS = (
    *("id", "tweet_text", "label", "prob_none", "prob_premise", "prob_conclusion"),
    *("proposition", "scheme", "status", "generator", "judge"),
    "doubts",
)
FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")


def defuse(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if FORMULA.match(cell) else cell


def undefuse(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def prediction_row(row: Detection) -> list[str]:
    proposition = generator = judge = None
    if isinstance(row, Result):
        proposition, generator, judge = row.proposition, row.generator, row.judged_by
    shares = (f"{share:.6f}" for share in row.probabilities.as_tuple())
    cells = (row.id, row.text, row.label, *shares, proposition, row.scheme, row.status)
    return [defuse(cell or "") for cell in (*cells, generator, judge, "; ".join(row.doubts))]
