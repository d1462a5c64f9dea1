"""Applies the confined back end's policy to this process, for good. Linux only."""

import contextlib
import ctypes
import os
import resource
import signal
import struct
import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from typing import Any

_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS = 1, 38
_READ_FILE, _READ_DIR = 1 << 2, 1 << 3
_FILE_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}  # how many kinds of access Landlock knows; 16 since
_SPARE_MEMORY = 3 * 2**30
_COPIES = 6  # a cell may split, lower and join the context, and keep the results

_libc = ctypes.CDLL(None, use_errno=True)


def die_with_host(host: int) -> None:
    """Have the system kill this process when the host ends, however busy either is."""
    _call("prctl", _libc.prctl, _PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != host:
        raise OSError("the host is not this process's parent")


def restrict_files(policy: dict[str, Any]) -> None:
    """Landlock binds only the calling thread and later ones, so this comes before anything starts a thread."""
    sys.dont_write_bytecode = True
    sys.meta_path.append(_PackageFinder(policy["packages"]))
    os.environ.clear()
    # Seen by C libraries alone: a pool of threads or arenas would use up the address space that is capped below.
    for name, value in [("OPENBLAS_NUM_THREADS", "1"), ("OMP_NUM_THREADS", "1"), ("MKL_NUM_THREADS", "1")]:
        os.putenv(name, value)
    os.putenv("ARROW_DEFAULT_MEMORY_POOL", "system")

    def landlock(name: str, *arguments: int | bytes) -> int:
        return _call("Landlock", _libc.syscall, policy["numbers"][f"landlock_{name}"], *arguments)

    version = landlock("create_ruleset", 0, 0, 1)
    every_access = (1 << _FILE_RIGHTS_BY_VERSION.get(version, 16)) - 1
    ruleset = landlock("create_ruleset", struct.pack("=Q", every_access), 8, 0)
    for paths, rights in [(policy["readable"], _READ_FILE | _READ_DIR), (policy["listable"], _READ_DIR)]:
        for path in paths:
            with contextlib.suppress(FileNotFoundError, PermissionError):
                target = os.open(path, os.O_PATH)
                allowed = rights if os.path.isdir(path) else _READ_FILE  # noqa: PTH112 (pathlib is slow to import)
                landlock("add_rule", ruleset, 1, struct.pack("=Qi", allowed, target), 0)
                os.close(target)
    _call("prctl", _libc.prctl, _PR_SET_NO_NEW_PRIVS, 1)
    landlock("restrict_self", ruleset, 0)
    os.close(ruleset)


def restrict_calls(policy: dict[str, Any], memory_in_use: int) -> None:
    """Cap memory in proportion to the context, then allow only the listed system calls, in every thread."""
    memory = _SPARE_MEMORY + _COPIES * memory_in_use
    for limit, most in [(resource.RLIMIT_AS, memory), (resource.RLIMIT_NOFILE, 256), (resource.RLIMIT_CORE, 0)]:
        ceiling = resource.getrlimit(limit)[1]
        value = most if ceiling == resource.RLIM_INFINITY else min(most, ceiling)
        resource.setrlimit(limit, (value, value))
    program = ctypes.create_string_buffer(policy["filter"])
    header = struct.pack("HP", len(policy["filter"]) // 8, ctypes.addressof(program))
    set_filter, all_threads = 1, 1
    if _call("seccomp", _libc.syscall, policy["numbers"]["seccomp"], set_filter, all_threads, header):
        raise OSError("seccomp could not be applied to every thread")


def _call(what: str, function: Any, *arguments: int | bytes) -> int:
    padded = [*arguments, 0, 0, 0, 0][:6]
    result: int = function(*(value if isinstance(value, bytes) else ctypes.c_long(value) for value in padded))
    if result < 0:
        raise OSError(f"this system refuses {what} ({os.strerror(ctypes.get_errno())})")
    return result


class _PackageFinder:
    """Finds the allowed packages by their own paths, so that the folder around them need not be readable."""

    def __init__(self, origins: dict[str, str]) -> None:
        self._origins = origins

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return spec_from_file_location(name, self._origins[name]) if name in self._origins else None
