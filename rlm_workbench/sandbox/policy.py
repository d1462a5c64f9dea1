"""What a confined worker may read and which system calls it may make. Linux only; the worker applies it."""

import errno
import functools
import importlib.util
import os
import re
import socket
import sys
import sysconfig
import tempfile
import zoneinfo
from pathlib import Path
from typing import Any

_PACKAGES = ("numpy", "pandas", "pyarrow", "dateutil", "pytz", "tzdata", "six")

_HARMLESS_CALLS = """
    read readv pread64 write writev lseek _llseek close dup getdents getdents64 getcwd readlink readlinkat
    stat stat64 lstat lstat64 fstat fstat64 newfstatat fstatat64 statx access faccessat faccessat2
    mmap mmap2 munmap mremap mprotect madvise brk mbind
    futex futex_time64 set_robust_list rseq sched_yield sched_getaffinity getcpu membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn sigreturn sigaltstack restart_syscall setitimer
    clock_gettime clock_gettime64 clock_getres gettimeofday time times getrusage nanosleep clock_nanosleep
    select _newselect pselect6 poll ppoll epoll_create1 epoll_ctl epoll_wait epoll_pwait getsockname recvfrom
    getpid gettid getuid geteuid getgid getegid uname sysinfo getrandom exit exit_group
"""
_CLONE_THREAD = 0x10000
_SOCKET_TYPE_MASK = 0xF


@functools.cache
def policy() -> dict[str, Any]:
    """The rules, worked out once in the host so that a worker starts quickly."""
    import pyseccomp  # type: ignore[import-untyped]

    specs = [spec for name in _PACKAGES if (spec := importlib.util.find_spec(name))]
    packages = {spec.name: spec.origin for spec in specs if spec.origin}
    by_number = ("landlock_create_ruleset", "landlock_add_rule", "landlock_restrict_self", "seccomp")
    return {
        "packages": packages,
        "readable": [str(path) for path in _readable(packages)],
        "listable": [sysconfig.get_path("stdlib")],
        "numbers": {name: pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) for name in by_number},
        "filter": _call_filter(),
    }


def _readable(packages: dict[str, str]) -> list[Path]:
    """Named parts of the installation. Never a prefix or an entry of sys.path: either may be the user's project."""
    library = Path(sysconfig.get_path("stdlib"))
    paths = [path for path in library.iterdir() if path.name not in ("site-packages", "dist-packages")]
    for origin in map(Path, packages.values()):
        # Wheels keep the shared libraries that they bundle in a folder beside the package.
        paths += [origin.parent, origin.parent.with_suffix(".libs")] if origin.stem == "__init__" else [origin]
    paths += [Path("/etc/ld.so.cache"), *map(Path, zoneinfo.TZPATH)]
    mapped = Path("/proc/self/maps").read_text(encoding="utf-8", errors="replace")
    system = {Path(folder) for folder in re.findall(r" (/.*)/(?:libc[.-]|ld-musl)[^/\n]*$", mapped, re.MULTILINE)}
    # conda keeps shared libraries beside the standard library, where other things may lie too.
    own = Path(sys.base_prefix, "lib").glob("*.so*")
    return [*paths, *system, *(path for path in own if not path.is_symlink()), Path(__file__).parent]


def _call_filter() -> bytes:
    """A seccomp program under which every call that is not listed fails with EPERM."""
    import fcntl
    import termios

    import pyseccomp
    from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

    rules = pyseccomp.SyscallFilter(ERRNO(errno.EPERM))

    def add(name: str, *conditions: Any, action: int = ALLOW) -> None:
        if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) != -1:
            rules.add_rule(action, name, *conditions)

    for name in _HARMLESS_CALLS.split():
        add(name)
    # Landlock refuses writes too, but its first versions let O_TRUNC empty a readable file.
    writing = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
    add("open", Arg(1, MASKED_EQ, writing, 0))
    add("openat", Arg(2, MASKED_EQ, writing, 0))
    # Threads, but no processes. The flags of clone3 cannot be inspected; ENOSYS makes libc use clone.
    add("clone", Arg(0, MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    add("clone3", action=ERRNO(errno.ENOSYS))
    # Not F_SETOWN, which would have the system send signals to another process.
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC):
        add("fcntl", Arg(1, EQ, command))
        add("fcntl64", Arg(1, EQ, command))
    for request in (termios.FIOCLEX, termios.FIONBIO):
        add("ioctl", Arg(1, EQ, request))
    add("prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))  # reading its own limits
    # asyncio wakes itself through a connected pair of sockets, which can reach nothing else.
    add("socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, _SOCKET_TYPE_MASK, socket.SOCK_STREAM))
    add("sendto", Arg(4, EQ, 0))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
