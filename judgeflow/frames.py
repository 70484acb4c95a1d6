"""Results as a notebook wants them."""

from typing import Any, TypeVar

from jinja2 import Template

from judgeflow.posts.write import column_titles, flat_row
from judgeflow.records import Detection

Row = TypeVar("Row", bound=Detection)

SHOWN = 20
SHOWN_COLUMNS = ("id", "tweet_text", "label", "proposition", "doubts")
# The classes keep a notebook from reading "$5 to $9" as maths.
TABLE = """<table class="tex2jax_ignore mathjax_ignore">
<tr>{% for name in names %}<th style="text-align: left">{{ name }}</th>{% endfor %}</tr>
{% for row in rows %}<tr>
{% for name in names %}<td style="text-align: left">{{ row[name] or "" }}</td>{% endfor %}
</tr>{% endfor %}
</table>
<p>{{ rows | length }} of {{ total }} posts. A model wrote each proposition.</p>"""


class Results(list[Row]):
    """A list of rows. Its frames have the columns of `predictions.csv`, in the input's order."""

    def to_dicts(self) -> list[dict[str, Any]]:
        titles = column_titles(dict.fromkeys(name for row in self for name in row.columns))
        return [flat_row(row, titles) for row in self]

    def to_pandas(self) -> Any:
        return self._frame("pandas")

    def to_polars(self) -> Any:
        return self._frame("polars")

    def _frame(self, library: Any) -> Any:
        import narwhals

        rows = self.to_dicts()
        columns = {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
        return narwhals.from_dict(columns, backend=library).to_native()

    def _repr_html_(self) -> str:
        rows = [flat_row(row, {}) for row in self[:SHOWN]]
        page = Template(TABLE, autoescape=True)
        return str(page.render(names=SHOWN_COLUMNS, rows=rows, total=len(self)))
