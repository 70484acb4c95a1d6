import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeflow.reconstruct.cleaning import fault, unwrap, words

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
