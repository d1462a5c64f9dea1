"""Whether a picture is worth the second that OCR takes, judged in a few hundredths of one."""

import numpy as np
from numpy.typing import NDArray
lazy from PIL.Image import Image

_SIDE = 700  # pixels, to which a picture is reduced
_TONES = 64  # of 255, that paper may vary by
_INK = 40  # away from the paper's tone
_LONGEST_STROKE = 48  # pixels; a longer run of ink is a rule, a frame or a bar


def is_on_paper(grey: Image) -> bool:
    """Whether most of it is in one tone, as a photograph is not."""
    counts = grey.histogram()
    most_alike = max(sum(counts[tone : tone + _TONES]) for tone in range(0, 256 - _TONES + 1, 8))
    return 0.6 * sum(counts) <= most_alike < sum(counts)


def looks_like_text(grey: Image) -> bool:
    """Whether nearly all its ink is in short strokes, or those lie in lines, as a chart's and a diagram's do not."""
    tones = np.asarray(grey.reduce(max(max(grey.size) // _SIDE, 1)), np.int16)
    ink = abs(tones - np.bincount(tones.ravel()).argmax()) > _INK
    strokes = ink & ~_in_long_runs(ink) & ~_in_long_runs(ink.T).T
    is_in_lines = min(strokes.any(axis=0).mean(), strokes.any(axis=1).mean()) <= 0.7
    return bool(strokes.sum() >= 0.85 * ink.sum() or (is_in_lines and strokes.sum() >= 0.2 * ink.sum()))


def _in_long_runs(ink: NDArray[np.bool]) -> NDArray[np.bool]:
    """Which pixels lie in a long run of ink along their row."""
    ends_a_run = _window_sums(np.pad(ink, ((0, 0), (_LONGEST_STROKE, 0)))) == _LONGEST_STROKE
    return _window_sums(np.pad(ends_a_run, ((0, 0), (1, _LONGEST_STROKE - 1)))) > 0


def _window_sums(pixels: NDArray[np.bool]) -> NDArray[np.int32]:
    sums = pixels.cumsum(axis=1, dtype=np.int32)
    return sums[:, _LONGEST_STROKE:] - sums[:, :-_LONGEST_STROKE]
