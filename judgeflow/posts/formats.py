"""Turn a file of any supported format into numbered rows of text cells."""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from judgeflow.errors import UserError
from judgeflow.files import open_text

Cells = dict[str, str]
Rows = Iterator[tuple[int, Cells]]
Grid = Iterable[tuple[int, list[str]]]

HEADER_WITHIN = 30
# The first never occurs in text, so that the commas in a one-column file stay in its tweets.
DELIMITERS = "\x1f,;\t|"


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """Column names and labels are matched ignoring case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\ufeff]+", "", name).casefold()


def read_cells(path: Path, known: Collection[str], text_column: str) -> Rows:
    """Rows by their number in the file. The header is the row with most `known` names."""
    match path.suffix.lower():
        case ".xlsx" | ".xlsm":
            return _under_header(path, _sheet(path, known), known)
        case ".json" | ".jsonl" | ".ndjson":
            return _json(path, text_column)
        case ".xls" | ".ods" | ".numbers" | ".parquet" | ".zip" | ".gz":
            raise UserError(f"{path}: save this file as CSV, xlsx or JSON Lines first")
    delimiter, header = _sniff_header(path, known)
    if path.suffix.lower() == ".txt" and _names_in(header, known) < 2:
        return _lines(path, text_column)
    spaced = any(name.startswith(" ") for name in header[1:])  # typed as "id, text"
    return _under_header(path, _delimited(path, delimiter, spaced), known)


def _names_in(row: list[str], known: Collection[str]) -> int:
    return len({key(cell) for cell in row if len(cell) < 100}.intersection(known))


def _sniff_header(path: Path, known: Collection[str]) -> tuple[str, list[str]]:
    """The delimiter that brings out most `known` names in one line, and that line's cells."""
    with open_text(path) as file:
        head = [line[:10_000] for line in islice(file, HEADER_WITHIN)]
    if any("\0" in line for line in head[:1]):
        raise UserError(f"{path} is not text (or is UTF-16 without a byte-order mark)")
    readings = [
        (delimiter, row)
        for delimiter in DELIMITERS
        for line in head
        if _names_in(row := next(csv.reader([line], delimiter=delimiter), []), known)
    ]
    return max(
        readings, key=lambda each: (_names_in(each[1], known), len(each[1])), default=(",", [])
    )


def _delimited(path: Path, delimiter: str, spaced: bool) -> Grid:
    with open_text(path) as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=spaced, strict=True)
        if delimiter == "\t":  # spreadsheets quote TSV cells, and most scripts do not
            try:
                all(True for _ in reader)
                quoted = True
            except csv.Error:
                quoted = False
            file.seek(0)
            reader = csv.reader(file, delimiter="\t", quotechar='"' if quoted else None)
        number = 0
        try:
            for number, row in enumerate(reader, 1):
                yield number, row
        except csv.Error as error:
            cause = "a cell is far too long" if "limit" in str(error) else "a quote is out of place"
            raise UserError(f"{path}, row {number + 1}: {cause} ({error})") from None


def _sheet(path: Path, known: Collection[str]) -> Grid:
    from openpyxl import load_workbook

    def text(value: object) -> str:
        if isinstance(value, int | float) and abs(value) >= 1e15:
            return f"{value:E}"  # Excel keeps 15 digits; show the rounding, so an id is refused
        return "" if value is None else str(value).replace("_x000D_", "\r")

    def grid(sheet: Any) -> Grid:
        sheet.reset_dimensions()  # some writers record a wrong size
        for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, [text(value) for value in row]

    def names_found(sheet: Any) -> int:
        head = islice(grid(sheet), HEADER_WITHIN)
        return max((_names_in(row, known) for _, row in head), default=0)

    try:
        with path.open("rb") as file:
            sheets = load_workbook(file, read_only=True, data_only=True).worksheets
            yield from grid(max(sheets, key=names_found))
    except (OSError, BadZipFile, KeyError, SyntaxError) as error:
        raise UserError(f"Cannot read {path} as a workbook: {error}") from None


def _under_header(path: Path, grid: Grid, known: Collection[str]) -> Rows:
    rows = ((number, row) for number, row in grid if any(cell.strip() for cell in row))
    head = list(islice(rows, HEADER_WITHIN))
    if not head:
        return
    at = max(range(len(head)), key=lambda index: _names_in(head[index][1], known))
    header = [key(name) for name in head[at][1]]
    while header and not header[-1]:
        header.pop()
    if twice := [name for name in header if name in known and header.count(name) > 1]:
        raise UserError(f"{path} has two columns named '{twice[0]}'; remove one")
    for number, row in chain(head[at + 1 :], rows):
        # The header of a file that was appended, or the end of a table pasted from a chat.
        if len(header) > 1 and row in (head[at][1], ["```"]):
            continue
        if any(cell.strip() for cell in row[len(header) :]):
            raise UserError(
                f"{path}, row {number}: more cells than the header has names;"
                " a tweet that holds the separator needs quotes around it"
            )
        yield number, dict(zip(header, chain(row, [""] * len(header)), strict=False))


def _lines(path: Path, text_column: str) -> Rows:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield number, {text_column: line.rstrip("\r\n")}


def _json(path: Path, text_column: str) -> Rows:
    # Numbers stay text, so that no id passes through a float.
    parse = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: "").decode
    with open_text(path) as file:
        try:
            parse(next((line for line in file if line.strip()), "[]"))
            one_a_line = True
        except (json.JSONDecodeError, RecursionError):
            one_a_line = False
        file.seek(0)
        count = 0
        for number, document in enumerate(file if one_a_line else [file.read()]):
            try:
                items = _items(parse(document)) if document.strip() else []
            except (json.JSONDecodeError, RecursionError) as error:
                line = number + (1 if one_a_line else getattr(error, "lineno", 1))
                raise UserError(f"{path}, line {line}: not valid JSON") from None
            for item in items:
                count += 1
                yield count, _flatten(item if isinstance(item, dict) else {text_column: item})


def _items(document: Any) -> list[Any]:
    if isinstance(document, dict):
        pages = (document.get(name) for name in ("data", "tweets", "statuses"))
        return next((page for page in pages if isinstance(page, list)), [document])
    return document if isinstance(document, list) else [document]


def _flatten(item: dict[str, Any]) -> Cells:
    for wrapper in ("data", "tweet", "extended_tweet"):  # Twitter's archives and its APIs
        if isinstance(item.get(wrapper), dict):
            item = {**item, **item[wrapper]}
    if isinstance(item.get("probabilities"), dict):  # an earlier results.jsonl
        item = item | {f"prob_{name}": share for name, share in item["probabilities"].items()}
    cells = {
        # A tweet cut in the middle of an emoji leaves half a surrogate pair.
        key(name): re.sub("[\ud800-\udfff]", "\ufffd", value or "")
        for name, value in item.items()
        if isinstance(value, str | None)
    }
    if isinstance(item.get("candidates"), list):
        texts = [each.get("text", "") for each in item["candidates"] if isinstance(each, dict)]
        cells["candidates"] = "\n".join(map(str, texts))
    return cells
