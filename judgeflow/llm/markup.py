"""The marks that chat models leave in their text."""

import re

MARKED = re.compile(r"[<\[◁]|tfinal")
THINKING_ENDS = re.compile(
    r"</(?:think|thinking|thought|reasoning|analysis|reflection)>|\[/THINK\]|◁/think▷"
    r"|<\|channel\|>final(?:[^\n]{0,40}?)<\|message\|>|<channel\|>|assistantfinal",
    re.IGNORECASE,
)
THINKING_BEGINS = re.compile(
    r"\s*(?:<(?:think|thinking|thought|reasoning|analysis)>|\[THINK\]|◁think▷|<\|channel\|?>)",
    re.IGNORECASE,
)
SPECIAL_TOKEN = re.compile(r"<[|｜][^<>\n]{1,40}[|｜]>|</s>|<end_of_turn>|<eos>|\[/INST\]")
OPENING_TOKENS = re.compile(rf"(?:\s*(?:{SPECIAL_TOKEN.pattern}|<s>)(?:assistant\b)?)*")


def final_text(text: str) -> str:
    """What a model says, without the thinking before it and the tokens around it."""
    if not MARKED.search(text):
        return text
    text = THINKING_ENDS.split(text)[-1]
    if THINKING_BEGINS.match(text):  # and it never ends
        return ""
    return SPECIAL_TOKEN.split(OPENING_TOKENS.sub("", text, count=1), maxsplit=1)[0]
