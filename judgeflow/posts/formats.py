"""Turn a file of any supported format, or a notebook's data, into numbered records."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from judgeflow.errors import UserError
from judgeflow.posts import documents, tables
from judgeflow.posts.platforms import x
from judgeflow.posts.record import Record
from judgeflow.posts.source import Source, check_unpacked, sources

Numbered = Iterator[tuple[int, Record]]
Input = Path | list[Any]
"""A file, or texts and dicts."""

IN_MEMORY = "the posts"
BATCH = 1000  # rows of a Parquet file


def read_records(given: Input, known: Collection[str], text_column: str) -> Numbered:
    if not isinstance(given, Path):
        yield from enumerate(documents.records(given, text_column, IN_MEMORY), 1)
        return
    for source in sources(given):
        match source.suffix:
            case suffix if suffix in documents.DOCUMENTS:
                yield from enumerate(documents.read_json(source, text_column), 1)
            case ".parquet" | ".pq":
                yield from enumerate(_parquet(source, text_column), 1)
            case ".xlsx" | ".xlsm":
                yield from _from_table(tables.read_workbook(source, known))
            case ".xls" | ".ods" | ".numbers" | ".tar" | ".bz2" | ".xz" | ".zst" | ".gz":
                raise UserError(f"{given}: save this file as CSV, xlsx or JSON Lines first")
            case _:
                yield from _from_table(tables.read_delimited(source, known, text_column))


def _from_table(rows: tables.Rows) -> Numbered:
    return ((number, x.from_table(cells) or Record(cells)) for number, cells in rows)


def _parquet(source: Source, text_column: str) -> Iterator[Record]:
    from pyarrow import ArrowException, parquet

    with source.bytes() as file:
        try:
            table = parquet.ParquetFile(file, buffer_size=2**16, pre_buffer=False)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            parts = [group.column(at) for group in groups for at in range(group.num_columns)]
            packed = sum(part.total_compressed_size for part in parts)
            check_unpacked(source.name, sum(part.total_uncompressed_size for part in parts), packed)
            for batch in table.iter_batches(BATCH, use_threads=False):
                check_unpacked(source.name, batch.nbytes, packed)
                yield from documents.records(batch.to_pylist(), text_column, source.name)
        except (ArrowException, ValueError, OverflowError) as error:
            raise UserError(f"Cannot read {source.name} as Parquet: {error}") from None


def in_memory(data: Any) -> list[Any]:
    """The rows of a data frame, a series, a data set, a dict of columns or any other iterable."""
    import narwhals

    native = narwhals.from_native(data, pass_through=True, allow_series=True)
    if isinstance(native, narwhals.LazyFrame):
        native = native.collect()
    if isinstance(native, narwhals.DataFrame):
        return list(native.rows(named=True))
    if isinstance(native, narwhals.Series):
        pairs = zip(native.to_list(), native.is_null().to_list(), strict=True)
        data = ["" if is_missing else value for value, is_missing in pairs]
    elif isinstance(data, Mapping):
        sizes = {len(each) if isinstance(each, list | tuple) else -1 for each in data.values()}
        if len(sizes) != 1 or -1 in sizes:
            raise UserError("A dict must hold columns of one length; of a data set, pass one split")
        return [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
    if not isinstance(data, Iterable):
        raise UserError(f"Posts cannot be read from a {type(data).__name__}")
    items = list(data)
    for number, item in enumerate(items, 1):
        if not isinstance(item, str | Mapping):
            raise UserError(f"Text {number} is a {type(item).__name__}, not a string or a dict")
    return [item if isinstance(item, str) else dict(item) for item in items]
