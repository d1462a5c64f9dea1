"""Taking a model's reasoning off its reply, where its server has left the two together."""

import re

_TAG = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
OPENING = re.compile(
    rf"<{_TAG}>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>|<\|channel>thought",
    re.I,
)
CLOSING = re.compile(
    rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<\|end\|>(?=<\|start\|>)|<channel\|>", re.I
)
_REPLY_OPENING = re.compile(r"(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>")
_SENTENCE_END = re.compile(r"[.!?。！？][\"')”]?(?P<space>[ \t]*)\Z")
_SENTENCE_GOES_ON = re.compile(r"""[.,;:)\]'”’]|`(?!``)|\s*\Z""")


def without_reasoning(text: str) -> str:
    """The text after the model's thinking. Some servers leave out the opening mark. A mere mention is none."""
    text = text.strip()
    if not OPENING.match(text) and (closing := _end_of_thinking(text)) and not OPENING.search(text, 0, closing.start()):
        text = text[closing.end() :].strip()
    while OPENING.match(text):
        closing = _end_of_thinking(text) or CLOSING.search(text)
        text = text[closing.end() :].strip() if closing else ""
    reply = _REPLY_OPENING.match(text)
    return text[reply.end() :].removesuffix("<|return|>").strip() if reply else text


def _end_of_thinking(text: str) -> re.Match[str] | None:
    return next((mark for mark in CLOSING.finditer(text) if not is_mentioned(mark)), None)


def is_mentioned(mark: re.Match[str]) -> bool:
    """Whether a mark is part of what is said: in mid-sentence, in a quotation or JSON string, or in a code block."""
    before, after = mark.string[: mark.start()], mark.string[mark.end() :]
    line = before.rpartition("\n")[2]
    in_quotes = line.replace('\\"', "").count('"') % 2 == 1 and '"' in after.partition("\n")[0]
    in_fence = before.count("```") % 2 == 1 and after.count("```") % 2 == 1
    if in_quotes or in_fence:
        return True
    if not line.strip() or line.endswith("```"):
        return False
    if _SENTENCE_GOES_ON.match(after):
        return True
    if end := _SENTENCE_END.search(line):
        return bool(end["space"] and re.match(r" +[a-z]", after))  # as after "e.g."
    ends_a_word = line[-1].isascii() and line[-1].isalnum()
    ends_its_line = after.startswith("\n") and not line[-1].isspace()
    return not (ends_a_word or ends_its_line)
