"""Delimited text and workbooks: find the header, and name each row's cells by it."""

import csv
import zlib
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any
from zipfile import BadZipFile, ZipFile

from judgeflow.errors import UserError
from judgeflow.posts.record import Cells, key
from judgeflow.posts.source import MB, Source, check_unpacked

Rows = Iterator[tuple[int, Cells]]
Grid = Iterable[tuple[int, list[str]]]

HEADER_WITHIN = 30
LONGEST_LINE = 4 * MB
# The first never occurs in text, so that the commas in a one-column file stay in its tweets.
DELIMITERS = "\x1f,;\t|"
ODD_WORKBOOK = (
    BadZipFile,
    zlib.error,
    LookupError,
    SyntaxError,
    TypeError,
    ValueError,
    AttributeError,
)


def read_delimited(source: Source, known: Collection[str], text_column: str) -> Rows:
    """Rows by their number in the file. The header is the row with most `known` names."""
    delimiter, header = _sniff_header(source, known)
    if source.suffix == ".txt" and _names_in(header, known) < 2:
        lines = enumerate(source.lines(LONGEST_LINE), 1)
        return ((n, {text_column: line.rstrip("\r\n")}) for n, line in lines if line.strip())
    return _under_header(source.name, _delimited(source, delimiter, header), known)


def read_workbook(source: Source, known: Collection[str]) -> Rows:
    return _under_header(source.name, _sheet(source, known), known)


def _names_in(row: list[str], known: Collection[str]) -> int:
    return len({key(cell) for cell in row if len(cell) < 100}.intersection(known))


def _sniff_header(source: Source, known: Collection[str]) -> tuple[str, list[str]]:
    """The delimiter that brings out most `known` names in one line, and that line's cells."""
    head = [line[:10_000] for line in islice(source.lines(LONGEST_LINE), HEADER_WITHIN)]
    if any("\0" in line for line in head[:1]):
        raise UserError(f"{source.name} is not text")
    readings = [
        (delimiter, row)
        for delimiter in DELIMITERS
        for line in head
        if _names_in(row := next(csv.reader([line], delimiter=delimiter), []), known)
    ]
    return max(
        readings, key=lambda each: (_names_in(each[1], known), len(each[1])), default=(",", [])
    )


def _delimited(source: Source, delimiter: str, header: list[str]) -> Grid:
    lines = source.lines(LONGEST_LINE)
    if delimiter == "\t" and not _tsv_is_quoted(source, len(header) - 1):
        reader = csv.reader(lines, delimiter="\t", quotechar=None)
    else:
        spaced = any(name.startswith(" ") for name in header[1:])  # typed as "id, text"
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    number = 0
    try:
        for number, row in enumerate(reader, 1):
            yield number, row
    except csv.Error as error:
        cause = "a cell is far too long" if "limit" in str(error) else "a quote is out of place"
        raise UserError(f"{source.name}, row {number + 1}: {cause} ({error})") from None


def _tsv_is_quoted(source: Source, tabs: int) -> bool:
    """Spreadsheets quote a cell that needs it. Most scripts never do, and a quote is the post's."""
    lines: list[str] = []

    def remembered() -> Iterator[str]:
        for line in source.lines(LONGEST_LINE):
            lines.append(line)
            yield line

    needed = for_a_comma = bare_comma = False
    try:
        for number, row in enumerate(csv.reader(remembered(), delimiter="\t", strict=True)):
            written = "".join(lines)
            if len(lines) > 1 and all(line.count("\t") == tabs for line in lines):
                return False  # one quote has swallowed whole rows
            lines.clear()
            for text in row if '"' in written or "," in written else ():
                is_quoted = '"{}"'.format(text.replace('"', '""')) in written
                if '"' in text and not is_quoted:
                    return False
                needed |= is_quoted and (not number or any(mark in text for mark in '"\t\r\n'))
                for_a_comma |= is_quoted and "," in text and written.endswith("\r\n")  # Excel
                bare_comma |= "," in text and not is_quoted
    except csv.Error:
        return False
    return needed or (for_a_comma and not bare_comma)


def _sheet(source: Source, known: Collection[str]) -> Grid:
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

    with source.bytes() as file:
        try:
            parts = ZipFile(file).infolist()
            unpacked, packed = sum(p.file_size for p in parts), sum(p.compress_size for p in parts)
            check_unpacked(source.name, unpacked, packed)
            if not (sheets := load_workbook(file, read_only=True, data_only=True).worksheets):
                raise ValueError("it has no sheet, or is Strict Open XML; save it as xlsx or CSV")
            yield from grid(max(sheets, key=names_found))
        except ODD_WORKBOOK as error:
            raise UserError(f"Cannot read {source.name} as a workbook: {error}") from None


def _under_header(path: str, grid: Grid, known: Collection[str]) -> Rows:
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
    names: list[str] = []
    for place, name in enumerate(head[at][1][: len(header)], 1):
        name = name.strip(" \t\ufeff")
        names.append(name if name and name not in names else f"{name} column {place}".strip())
    for number, row in chain(head[at + 1 :], rows):
        # The header of a file that was appended, or the end of a table pasted from a chat.
        if len(header) > 1 and row in (head[at][1], ["```"]):
            continue
        if any(cell.strip() for cell in row[len(header) :]):
            raise UserError(
                f"{path}, row {number}: more cells than the header has names;"
                " a tweet that holds the separator needs quotes around it"
            )
        yield number, dict(zip(names, chain(row, [""] * len(header)), strict=False))
