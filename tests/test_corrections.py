from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import judgeflow
from judgeflow.corrections import Correction, as_csv, post_key, read_corrected, read_corrections
from judgeflow.posts.rows import USUAL
from judgeflow.progress import SILENT
from tests.helpers import annotated, enthymemes, read_csv, results, write_csv

BETTER = "A person wrote this better sentence."


def correct(*rows):
    names = "id", "tweet_text", "label", "proposition"
    return write_csv("corrections.csv", [dict(zip(names, row, strict=True)) for row in rows])


def test_a_correction_follows_its_text_and_the_models_answer_stays_beside_it(run):
    enthymemes(3)
    run()
    before = results()
    correct(
        (2, f" {before[0]['text']}\n", "conclusion", BETTER), (9, before[2]["text"], "none", "")
    )
    run()
    rows = read_csv("runs/tweets/predictions.csv")
    assert [(row["label"], row["proposition"], row["corrected"]) for row in rows] == [
        ("implicit_conclusion", BETTER, "yes"),
        ("implicit_premise", before[1]["proposition"], ""),
        ("none", "", "yes"),
    ]
    assert rows[0]["model_proposition"] == before[0]["proposition"]
    with pytest.warns(UserWarning, match="scored as the model gave them"):
        assert (
            judgeflow.compare("runs/tweets", gold="tweets.csv")["systems"][0][
                "three_class_accuracy"
            ]["value"]
            == 1
        )
    Path("corrections.csv").unlink()
    run()
    assert results() == before


def test_a_label_alone_has_the_sentence_written(run):
    write_csv("tweets.csv", [{"text": "Funny, that.", "label": "none"}])
    correct((1, "Funny, that.", "conclusion", ""))
    run()
    (row,) = results()
    assert (row["label"], row["original"]["label"]) == ("implicit_conclusion", "none")
    assert row["proposition"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_file_as_a_spreadsheet_saves_it(run, encoding):
    write_csv("tweets.csv", [{"text": "Le café, so there.", "label": "premise"}])
    text = f"ID;Tweet_Text;Label;Proposition\r\n1;Le café, so there.;Premise;{BETTER}\r\n;;;\r\n"
    Path("corrections.csv").write_bytes(text.encode(encoding))
    run()
    assert results()[0]["proposition"] == BETTER


def test_a_fault_in_it_stops_the_run_before_anything_is_spent(run, lab):
    enthymemes(1)
    correct((1, "Any text.", "premiss", ""))
    done = run()
    assert (done.status, lab.calls, "corrections.csv" in done.err) == (2, [], True)


texts = st.text(st.sampled_from("ab =+-@'\",;\né"), min_size=1, max_size=12).filter(post_key)


@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=4))
def test_what_is_written_is_read_back(pairs):
    written = [Correction("1", text, "implicit_premise", said.strip()) for text, said in pairs]
    Path("corrections.csv").write_text(as_csv(written), newline="")
    read = [(post_key(each.text), each.proposition) for each in read_corrections()]
    assert read == [(post_key(each.text), each.proposition) for each in written]


def test_training_learns_from_them_but_not_from_a_test_row():
    rows = read_csv(annotated(3))
    write_csv(
        "labelled.csv", [row | {"split": "test" if row["id"] == "2" else "train"} for row in rows]
    )
    posts = [rows[0]["tweet_text"], rows[2]["tweet_text"], "A new post."]
    correct(*((1, text, "conclusion", BETTER) for text in posts))
    taught = read_corrected(Path("labelled.csv"), True, USUAL, (), SILENT)
    assert [row.text for row in taught] == [posts[0], rows[1]["tweet_text"], posts[2]]
    assert (taught[0].soft, taught[0].references[0].text) == ((0, 0, 1), BETTER)
