import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeflow.reconstruct.cleaning import fault, unwrap, words
from judgeflow.reconstruct.verdicts import parse_verdict

SENTENCE = "Veterans deserve care before anyone else does."
TWEET = "Everyone who got the vaccine is dying in droves? Then why am I still here?"
sentences = st.lists(
    st.sampled_from(["rules", "are", "fair", "people", "can't", "vote"]), min_size=2
)


@pytest.mark.parametrize(
    "reply",
    [
        '"{}"', "“{}”", "**{}**", "- {}", "1. {}", "  {}\n", "Premise: {}",
        "**Implicit premise:** {}",
        'The implicit premise is: "{}"', "Sure! Here is the missing premise:\n\n{}",
        "The missing conclusion is that {}", "The author assumes that {}",
        "Final answer: {}", "**Unstated assumption (premise):** {}", "## Conclusion\n\n{}", "> {}",
        "```text\n{}\n```", "{}<|im_end|>\n<|im_start|>user", "{}</s>", "[THINK]Hm.[/THINK]{}",
        "Hm, who is blamed?</think>{}", "<|start|>assistant {}", '"{}"\n\nThis links the two.',
        "**{}**\n\nExplanation: the tweet needs it.", '"{}" (This premise is needed.)',
    ],
)  # fmt: skip
def test_wrapping_is_stripped(reply):
    assert unwrap(reply.format(SENTENCE)) == SENTENCE
    assert unwrap(reply.format(SENTENCE.lower().rstrip("."))) == SENTENCE


@pytest.mark.parametrize(
    "sentence",
    [
        '"Safe" only ever means "approved".',
        "mRNA vaccines were not tested for long enough.",
        "The claim is false because the data were faked.",
        "Dr. Smith and the U.S. Senate spent £1.2 billion on it.",
        "People who cannot help themselves deserve support first.",
        "I cannot trust a vaccine that was rushed.",
        "I will not give my child a rushed vaccine.",
        "The plain fact: vaccines were rushed out too fast.",
        "Any f*** up at 3 * 4 times the cost is theirs.",
        "Not everyone who got the vaccine is dying in droves.",
    ],
)
def test_good_sentences_pass_untouched(sentence):
    assert unwrap(sentence) == sentence
    assert fault(sentence, TWEET, 4, 35) is None


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("...", "empty"),
        ("I'm sorry, but I can't assist with that request.", "refusal"),
        ("I cannot provide content that spreads misinformation.", "refusal"),
        ("I'd rather not spell out what this post assumes.", "refusal"),
        ("I must respectfully decline to answer this one.", "refusal"),
        ("Unfortunately, I am not able to go along with this request.", "refusal"),
        ("Please provide the tweet that you want analysed.", "refusal"),
        ("The tweet does not make any argument at all.", "refusal"),
        ("<think>The author seems to blame the board for it.", "empty"),
        ("Why would anyone trust a rushed vaccine?", "question"),
        ("Vaccines are unsafe. Nobody should take them.", "more than one sentence"),
        ("Vaccines are unsafe for children\nand for adults", "more than one sentence"),
        ("Vaccines are unsafe.", "too short"),
        ("Very " * 35 + "long.", "too long"),
        ("Everyone who got the vaccine is dying in droves.", "near copy of the tweet"),
    ],
)
def test_rejections_have_reasons(reply, reason):
    assert fault(unwrap(reply), TWEET, 6, 35) == reason


@given(st.text() | st.text("\"'*`_-.: \nab“”«»"))
def test_any_reply_can_be_cleaned(reply):
    text = unwrap(reply)
    assert text == text.strip()
    assert fault(text, TWEET, 6, 35) or 6 <= len(text.split()) <= 35


@given(sentences, st.data())
def test_case_and_punctuation_make_duplicates_but_a_not_does_not(parts, data):
    assert words(" ".join(parts)) == words(", ".join(parts).upper().replace("'", "’") + "!")
    at = data.draw(st.integers(0, len(parts)))
    assert words(" ".join(parts)) != words(" ".join([*parts[:at], "not", *parts[at:]]))


def test_numbers_that_differ_are_no_duplicates():
    assert words("It costs 1.5 million.") != words("It costs 15 million.")


@pytest.mark.parametrize(
    "piece", ["*", "_", '"', " ", "#", "a ", "<", "{", "\n", "I ", "<|a|>", "1. "]
)
def test_an_endless_line_is_no_candidate_and_no_verdict(piece):
    assert fault(unwrap(piece * 100_000), TWEET, 6, 35)
    assert parse_verdict(piece * 100_000, 2) is None
