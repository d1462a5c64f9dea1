"""The way into pdfium: its lock, and many calls at a time.

pypdfium2 checks the type of every argument, which takes several times as long as the call. A page needs thousands of
calls, so these functions go without the checks: a handle must be passed through `pointers`, and an int is a C int.
"""

import ctypes
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pypdfium2 as pdfium

from rlm_workbench.errors import Error

_LOCK = threading.Lock()  # the library must not be entered from two threads at once
_BATCH = 1_024
_SCRATCH = ctypes.create_string_buffer(_BATCH * 24)  # the lock guards this too


@contextmanager
def opened(data: bytes) -> Iterator[Any]:
    """Holds the lock, and the document open. Everything in this package that calls pdfium runs within it."""
    with _LOCK:
        try:
            pdf = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
                raise Error("encrypted; save a copy without the password") from error
            raise
        with pdf, np.errstate(all="ignore"):  # a damaged file may put things at infinity
            if pdf.get_formtype() != pdfium.raw.FORMTYPE_NONE:
                pdf.init_forms()
            yield pdf


def pointers(handles: Iterable[int]) -> list[Any]:
    return list(map(ctypes.c_void_p.from_param, handles))


def always(owner: Any) -> Iterator[Any]:
    """Returns one of pypdfium2's objects, such as a page, as the first argument of every call."""
    return repeat(ctypes.byref(owner.raw.contents))


def results(name: str, *arguments: Iterable[Any]) -> list[Any]:
    """Calls a function as `map` would, and returns what each call returns: a handle as an int, 0 if none."""
    return list(map(_function(name), *arguments, strict=False))


def outputs(name: str, count: int, width: int, *arguments: Iterable[Any], kind: str = "f") -> NDArray[Any]:
    """Calls a function `count` times, and returns a row for each of the `width` floats (or `kind`) that it writes."""
    function, sources = _function(name, is_silent=True), [iter(argument) for argument in arguments]
    slots = _slots(width, len(_declared(name).argtypes) - len(arguments))
    found = np.empty((count, width), kind)
    for start in range(0, count, _BATCH):
        size = min(_BATCH, count - start)
        ctypes.memset(_SCRATCH, 0, size * width * 4)
        list(map(function, *(islice(source, size) for source in sources), *slots, strict=False))
        found[start : start + size] = np.frombuffer(_SCRATCH, kind, size * width).reshape(size, width)
    return found


def font_name(font: int) -> bytes:
    _SCRATCH[0] = b"\0"
    _function("FPDFFont_GetBaseFontName")(ctypes.c_void_p(font), _SCRATCH, ctypes.c_size_t(len(_SCRATCH)))
    return _SCRATCH.value


def _declared(name: str) -> Any:
    return getattr(pdfium.raw, name)


@cache
def _function(name: str, is_silent: bool = False) -> Any:
    declared = _declared(name)
    returns = ctypes.c_size_t if hasattr(declared.restype, "contents") else declared.restype
    return ctypes.PYFUNCTYPE(None if is_silent else returns)(ctypes.cast(declared, ctypes.c_void_p).value or 0)


@cache
def _slots(width: int, parameters: int) -> list[list[Any]]:
    """For each parameter that a function writes to, its place in each row of the scratch buffer."""
    return [
        [ctypes.byref(_SCRATCH, 4 * (row * width + parameter)) for row in range(_BATCH)]
        for parameter in range(parameters)
    ]
