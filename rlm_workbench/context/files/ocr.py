"""Scanned pages read by tesseract, several at a time."""

import io
import os
import shutil
import subprocess
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from rlm_workbench.context.files.progress import with_progress
from rlm_workbench.errors import Error

_DOTS_AN_INCH = 300
_LONGEST_SIDE = 4_000  # pixels
_PAGE_SECONDS = 120


def can_recognise() -> bool:
    return shutil.which("tesseract") is not None


def recognise(pdf: Any, indexes: list[int]) -> Iterator[str]:
    """The text of these pages, in order. Only as many pictures as there are workers are held at once."""
    workers = os.cpu_count() or 1
    running: deque[Future[str]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for index in with_progress(indexes, "Reading scans", "page"):
            running.append(pool.submit(_tesseract, _picture(pdf[index])))
            if len(running) > workers:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def _picture(page: Any) -> bytes:
    scale = min(_DOTS_AN_INCH / 72, _LONGEST_SIDE / max(page.get_size()))
    picture = io.BytesIO()
    page.render(scale=scale, grayscale=True).to_pil().save(picture, "PPM")
    page.close()
    return picture.getvalue()


def _tesseract(picture: bytes) -> str:
    try:
        done = subprocess.run(
            ["tesseract", "stdin", "stdout", "--dpi", str(_DOTS_AN_INCH)],
            input=picture,
            capture_output=True,
            timeout=_PAGE_SECONDS,
            env={**os.environ, "OMP_THREAD_LIMIT": "1"},  # pages run side by side, and its own threads only contend
        )
    except subprocess.TimeoutExpired:
        return ""
    if done.returncode:
        complaint = " ".join(done.stderr.decode("utf-8", "replace").split())[:200]
        raise Error(f"scanned, and tesseract failed ({complaint}); check its installation")
    return done.stdout.decode("utf-8", "replace").replace("\r\n", "\n").replace("\f", "")
