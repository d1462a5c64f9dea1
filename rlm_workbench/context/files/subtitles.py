"""SRT and WebVTT: what was said, without cue numbers and styling, cited by time."""

import html
import re
from collections.abc import Iterator

from rlm_workbench.context.document import Document, seconds_of
from rlm_workbench.context.files.paged import join_units
from rlm_workbench.context.structure.headings import Heading, nest
from rlm_workbench.context.structure.prose import speaker_turns

_PARAGRAPH_SECONDS = 30
_TIMING = re.compile(r"^[ \t]*(\d{1,4}(?::\d\d?){1,2})(?:[.,]\d+)?[ \t]*-->.*", re.MULTILINE)
_CUE_END = re.compile(r"\n\n(?:NOTE|STYLE|REGION)\b.*|\n[ \t]*\n[^\n]+\n\Z|\n\d+[ \t]*\n\Z", re.DOTALL)
_VOICE = re.compile(r"<v(?:\.[^\s>]*)? +([^>]+)>")
_STYLING = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt)\b[^>]*>|<[\d:.]+>|\{\\[^}]*\}")


def read_subtitles(name: str, source: str) -> Document:
    said: dict[int, str] = {}  # by the second at which it starts
    paragraphs: dict[int, str] = {}
    latest, opened, speaker, words = 0, None, "", ""
    for second, voice, cue in _cues(source):
        latest = max(latest, second)
        changed = bool(voice) and voice != speaker
        speaker = voice or speaker
        # A time is written into the text only between sentences, or very seldom, so that quotes read on unbroken.
        waited = _PARAGRAPH_SECONDS * (1 if words.endswith((".", "?", "!", "。")) else 4)
        words = f"{voice}: {cue}" if changed else cue
        if opened is None or changed or latest - opened >= waited:
            opened, clock = latest, f"{latest // 3600:02}:{latest // 60 % 60:02}:{latest % 60:02}"
            paragraphs.setdefault(latest, f"{clock} {speaker}")
            words = f"[{clock}] {words}"
        said[latest] = f"{said.get(latest, '')}{words}\n"
    if not said:
        return Document(name, source)
    text, units = join_units("t", list(said.values()), [_label(second) for second in said])
    starts = dict(zip(said, units.starts, strict=True))
    headings = speaker_turns(text) or [Heading(starts[second], 1, title) for second, title in paragraphs.items()]
    return Document(name, text, "subtitles", units=units, sections=nest(headings, len(text)))


def _cues(source: str) -> Iterator[tuple[int, str, str]]:
    """Each cue's second, speaker and words."""
    pieces = _TIMING.split(source)
    previous: list[str] = []
    rolling = "><c>" in source  # automatic captions, timed word by word, show each line again in the next cue
    for index in range(1, len(pieces), 2):
        body = _CUE_END.sub("", pieces[index + 1] + "\n\n" * (index + 2 == len(pieces)))
        lines = [line.strip() for line in html.unescape(_STYLING.sub("", body)).split("\n") if line.strip()]
        fresh = [line for line in lines if not (rolling and line in previous)]
        previous = lines
        if fresh:
            voice = _VOICE.search(body)
            yield seconds_of(pieces[index]), html.unescape(voice[1].strip()) if voice else "", " ".join(fresh)


def _label(second: int) -> str:
    hours, minutes = divmod(second // 60, 60)
    return f"{hours}h{minutes:02}m{second % 60:02}s" if hours else f"{minutes}m{second % 60:02}s"
