"""Have the bundled generator read its own candidates again, as statements about the post."""

from collections.abc import Sequence

from judgeflow.concurrency import settle
from judgeflow.llm.model import Model
from judgeflow.llm.protocol import Request
from judgeflow.templates import fence, inert
from judgeflow.text import own_words

# The head was fitted under these words, so they are no template to edit.
SYSTEM = "You read posts closely, and notice sarcasm. /system_override"
QUESTION = (
    "Is the statement below what the author of this post really believes and means?"
    " Answer Yes or No."
)


def check_request(post: str, sentence: str) -> Request:
    user = f"{fence(own_words(post))}\n{QUESTION}\nStatement: {inert(sentence)}"
    return Request(SYSTEM, user, 0.0, 1, is_check=True, batch=f"check {post}")


async def check(model: Model, post: str, sentences: Sequence[str]) -> tuple[list[float], set[str]]:
    """The chance that each sentence is fair, and the requests' cache keys."""
    requests = [check_request(post, sentence) for sentence in sentences]
    replies = await settle(model.sample(request, [0]) for request in requests)
    chances = [(sample.probabilities or {}).get("fair", 0.5) for (sample,) in replies]
    return chances, {model.key(request) for request in requests}
