import csv
import io
import json
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeflow.errors import UserError
from judgeflow.posts.collection import Posts
from judgeflow.posts.read import read_annotations, read_training
from judgeflow.posts.rows import Columns
from judgeflow.posts.write import defuse, undefuse
from tests.helpers import results, write_csv

ROWS = [["1300000000000000001", 'It costs £5; "café" prices,\nreally'], ["007", "NA"], ["9", ""]]
text = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=60)


def read(name, content, columns=Columns(), given=False):  # noqa: B008
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [[t.id, t.text] for t in Posts([Path(name)], ["sign"], given, columns)]


def delimited(rows, delimiter=","):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    return buffer.getvalue()


def workbook(rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_files_as_people_save_them(encoding, delimiter):
    rows = [["Tweets, March"], [], ["ID", "Tweet Text"], ROWS[0], ["", ""], *ROWS[1:]]
    assert read("a.csv", delimited(rows, delimiter).encode(encoding)) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_long_file_whose_first_accent_comes_late(encoding):
    rows = [[str(i), "plain words" if i < 2000 else "“€5”—’é"] for i in range(4000)]
    assert read("a.csv", delimited([["id", "text"], *rows]).encode(encoding)) == rows


@given(st.binary(min_size=1, max_size=3).filter(lambda stray: min(stray) > 127))
def test_stray_bytes_change_no_other_row(stray):
    first, _, last = read("a.txt", "café 😊\nit".encode() + stray + "s\n“£5”".encode())
    assert (first[1], last[1]) == ("café 😊", "“£5”")


@pytest.mark.parametrize(
    "posts",
    [
        ['"Safe" they said', "Plain"], ['"Never, they said', "Plain", 'A gap of 14"'],
        ['"All of it in quotes"', "Plain"], ['"All, in quotes"', "Plain, too"],
        ['"Quoted"', 'He said "soon"'],
    ],
)  # fmt: skip
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_tsv_that_a_script_wrote_keeps_its_quotes(posts, end):
    rows = [[str(i), each] for i, each in enumerate(posts)]
    assert read("a.tsv", "".join("\t".join(row) + end for row in [["id", "text"], *rows])) == rows


@pytest.mark.parametrize(
    "content", ['id\ttext\r\n1\t"One, two"\r\n', '"id"\t"text"\n"1"\t"One, two"\n']
)
def test_a_tsv_from_excel_or_r_loses_the_quotes_that_they_added(content):
    assert read("a.tsv", content) == [["1", "One, two"]]


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        ("xl/styles.xml", b"<fill>", b"<fill odd='1'/><fill>"),
        ("xl/worksheets/sheet2.xml", b't="n"', b't="d"'),
        ("xl/workbook.xml", b"sheets>", b"other>"),
        ("xl/worksheets/sheet2.xml", b"</sheetData>", b""),
    ],
)
def test_an_odd_workbook_gets_a_message(part, old, new):
    changed = io.BytesIO()
    with (
        ZipFile(io.BytesIO(workbook([["id", "text"], [1, "a"]]))) as book,
        ZipFile(changed, "w") as to,
    ):
        for name in book.namelist():
            to.writestr(
                name, book.read(name).replace(old, new) if name == part else book.read(name)
            )
    with pytest.raises(UserError, match="as a workbook"):
        read("a.xlsx", changed.getvalue())


def test_training_never_sees_the_test_split(cli):
    rows = [("train", "none"), ("dev", "premise"), ("Test", "premise"), ("test", "")]
    write_csv("all.csv", [{"text": f"In {s}.", "split": s, "label": label} for s, label in rows])
    assert [row.text for row in read_training(Path("all.csv"))] == ["In train.", "In dev."]
    for command in ("train", "finetune"):
        assert "Left out the test split of all.csv: 2 rows" in cli(command, "all.csv").err


def test_other_formats():
    objects = [{"id": 1.3e18, "id_str": i, "full_text": t, "text": "cut…"} for i, t in ROWS]
    assert read("a.json", json.dumps(objects, indent=1)) == ROWS
    assert read("a.json", json.dumps({"data": objects})) == ROWS
    assert read("a.json", json.dumps([{"tweet": each} for each in objects])) == ROWS
    assert read("a.jsonl", "\n\n".join(map(json.dumps, objects))) == ROWS
    assert read("a.jsonl", '{"id": 1300000000000000001, "text": "\\ud83d"}') == [
        [ROWS[0][0], "\ufffd"]
    ]
    assert read("a.xlsx", workbook([["Title"], ["tweet_id", "tweet"], *ROWS])) == ROWS
    assert read("a.txt", 'One, "two"\r\n\r\nThree') == [["1", 'One, "two"'], ["2", "Three"]]
    assert read("a.csv", '```csv\nid, text\n12.0, "One, two"\n```') == [["12", "One, two"]]
    assert read("a.csv", "text\nOne, two") == [["1", "One, two"]]
    assert read("a.tsv", 'id\ttext\n1\t"Safe" they said') == [["1", '"Safe" they said']]
    assert read("a.csv", "n,body\n4,Hi", Columns("Body", "N")) == [["4", "Hi"]]


@given(
    st.lists(text, min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_any_text_survives_a_table(texts, delimiter, encoding):
    rows = [[str(i), each] for i, each in enumerate(texts)]
    assert read("a.csv", delimited([["id", "text"], *rows], delimiter).encode(encoding)) == rows


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,text\n1,a\n1.3E+18,b", "row 3: the id 1.3E+18 has been rounded"),
        ("a.xlsx", workbook([["id", "text"], [1300000000000000001, "a"]]), "rounded"),
        ("a.csv", "id,text\n1,a\n2,b\n1,c", "row 4: duplicate id 1, first used in row 2"),
        ("a.csv", "id,text\n,a", "row 2: the id is blank"),
        ("a.csv", "id,body\n1,a", "--text-column"),
        ("a.csv", "id,text,text\n1,a,b", "two columns"),
        ("a.csv", "id,text\n1,a, and b", "row 2: more cells"),
        ("a.csv", 'id,text\n1,"open\n2,b', "row 2: a quote"),
        ("a.csv", "id,text\n1," + "x" * 10_001, "the limit is 10,000"),
        ("a.csv", "id,text\n1," + "x" * 1_000_000, "too long"),
        ("a.csv", "", "no rows"),
        ("a.csv", b"\x89PNG\0\x81", "not text"),
        ("a.xlsx", "id,text", "workbook"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "line 2: not valid JSON"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_is_named(name, content, message):
    with pytest.raises(UserError) as error:
        read(name, content)
    assert message in str(error.value)


def test_an_unknown_scheme_is_named_where_it_would_be_used(run):
    write_csv("tweets.csv", [{"text": "So.", "label": "premise", "scheme": "sine"}])
    assert "row 2: unknown scheme 'sine'" in run().err


def test_a_bad_last_row_stops_the_run_before_anything_is_spent(run, lab):
    rows = [{"text": f"Tweet {i}", "label": "premise"} for i in range(2000)]
    write_csv("tweets.csv", [*rows, {"text": "Last", "label": "premiss"}])
    done = run()
    assert (done.status, lab.calls) == (2, [])
    assert "row 2002: unknown label 'premiss'" in done.err


def test_votes_give_shares_and_the_files_majority_wins_a_tie():
    Path("a.csv").write_text(
        "id,ann1_label,ann2_label,ann3_label,recon1_text,recon2_text,majority_vote\n"
        "1,none,conclusion,,Stray.,So.,conclusion\n2,premise,premise,none,,Because.,\n"
    )
    tied, clear = read_annotations(Path("a.csv"))
    assert (tied.label, tied.soft) == ("implicit_conclusion", (0.5, 0, 0.5))
    assert [(r.text, r.role) for r in tied.references] == [("Stray.", None), ("So.", "conclusion")]
    assert (clear.label, clear.soft) == ("implicit_premise", (1 / 3, 2 / 3, 0))


@given(text | st.text("'=+-@\t x", max_size=5))
def test_no_cell_is_a_formula_and_defusing_can_be_undone(cell):
    assert not defuse(cell).lstrip().startswith(tuple("=+-@"))
    assert undefuse(defuse(cell)) == cell


def test_outputs_keep_a_formula_as_text(run):
    tweet = '=HYPERLINK("x")\u2028'
    write_csv("tweets.csv", [{"id": "-1", "text": tweet, "label": "none"}])
    run()
    assert results()[0]["text"] == tweet
    table = Path("runs/tweets/predictions.csv")
    assert table.read_text().split("\n")[1].startswith("'-1,\"'=")
    assert [(row.id, row.text) for row in read_annotations(table)] == [("-1", tweet)]
    table.write_text("".join(f"note,{line}\n" for line in table.read_text().split("\n")[:-1]))
    assert [(row.id, row.text) for row in Posts([table])] == [("-1", tweet)]
