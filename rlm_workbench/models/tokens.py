"""Counting tokens with no tokenizer."""

import functools
import math
import re
import string

from rlm_workbench.models.protocol import Message, text_of

IMAGE_TOKENS = 1_600  # a rough count for one image, whatever its size
_MOST_IMAGE_TOKENS = 5_000
_MOST_FRAMING_TOKENS = 64  # that a provider puts round a message

_RARE_LETTERS = b"jqxzJQXZ"
_SHAPES = bytes.maketrans(
    (string.ascii_lowercase + string.ascii_uppercase + string.digits + string.punctuation).encode(),
    b"a" * 26 + b"A" * 26 + b"0" * 10 + b"." * 32,
)
_NO_WORD = 24  # letters in a row
_EMOJI_BYTE = b"\xf0"
# The first that matches a model's name. Claude 4.7 brought a tokenizer that makes a token of 2.5 characters.
_RATIOS = {
    r"claude-(3|[a-z]+-4([-.][0-6])?([-@:](?![7-9]\b)|$))": 1.2,
    r"claude": 1.5,
    r"(^|[/.])(gpt-|o\d|gemini)": 0.9,
}
# Each match takes a token or more in any common tokenizer, however well the text compresses.
_AT_LEAST_A_TOKEN = re.compile(r"[A-Za-z]{1,20}|[0-9]{1,3}|[^\x00-\x7f]{1,8}|[!-/:-@\[-`{-~]{2,}")


@functools.lru_cache(maxsize=128)  # each turn counts the whole conversation again
def estimate_tokens(text: str) -> int:
    """A token is 4.5 letters or spaces, 1.4 digits or signs, or one CJK character.

    Text that is not made of words takes far more. Base64, DNA and random names show by their changes of case, their
    rare letters and their long runs.
    """
    plain = text.encode("ascii", "ignore")
    shapes = plain.translate(_SHAPES)
    dense = shapes.count(b"0") + shapes.count(b".")
    tokens = (len(plain) - dense) / 4.5 + dense / 1.4

    rare = len(plain) - len(plain.translate(None, _RARE_LETTERS))
    runs = shapes.count(b"a" * _NO_WORD) + shapes.count(b"A" * _NO_WORD)
    tokens += 2 * max(0, rare - len(plain) / 100) + shapes.count(b"aA") + 0.8 * shapes.count(b" 0") + 8 * runs

    if not text.isascii():
        encoded = text.encode("utf-8", "surrogatepass")
        tokens += (len(encoded) - len(text)) / 2 + 1.5 * encoded.count(_EMOJI_BYTE)
    return math.ceil(tokens)


def prompt_tokens(messages: list[Message]) -> int:
    """An estimate of the tokens in a request's messages."""
    return sum(estimate_tokens(text_of(message)) + 4 for message in messages) + _images(messages) * IMAGE_TOKENS


def most_tokens(messages: list[Message]) -> int:
    """A count that no tokenizer passes, since a token holds a byte at least."""
    size = sum(len(text_of(message).encode("utf-8", "replace")) + _MOST_FRAMING_TOKENS for message in messages)
    return size + _images(messages) * _MOST_IMAGE_TOKENS


def token_ratio(name: str) -> float | None:
    """How many tokens a model of this name counts for each that is estimated, where its family is known."""
    return next((ratio for family, ratio in _RATIOS.items() if re.search(family, name)), None)


def was_cut(messages: list[Message], reported: int) -> bool:
    """Did the server read far fewer tokens than the prompt must have had?"""
    if reported > 0.6 * prompt_tokens(messages):
        return False
    fewest = sum(len(_AT_LEAST_A_TOKEN.findall(text_of(message))) for message in messages)
    return reported < min(0.75 * fewest, fewest - 500)


def _images(messages: list[Message]) -> int:
    parts = [part for message in messages if not isinstance(message["content"], str) for part in message["content"]]
    return sum(part["type"] == "image_url" for part in parts)
