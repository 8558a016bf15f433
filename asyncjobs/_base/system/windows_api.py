"""The calls to Windows that the standard library does not offer."""

import ctypes
import sys
from collections.abc import Callable
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID
from typing import Any

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_FAILURES = (0, None, HANDLE(-1).value)


def _function(name: str, returns: Any, *takes: Any) -> Callable[..., int]:
    """One that raises `OSError` if it fails."""
    function = _kernel[name]
    function.restype, function.argtypes = returns, takes

    def call(*arguments: Any) -> int:
        result: int = function(*arguments)
        if result in _FAILURES:
            raise ctypes.WinError(ctypes.get_last_error())
        return result

    return call


class Overlapped(ctypes.Structure):
    _fields_ = (("status", LPVOID * 2), ("offset", ctypes.c_uint64), ("event", HANDLE))


class JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are used."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", DWORD),
        ("affinity", ctypes.c_size_t),
        ("priorities", DWORD * 2),
        ("io", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


CloseHandle = _function("CloseHandle", BOOL, HANDLE)
CreateFile = _function("CreateFileW", HANDLE, LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE)
LockFileEx = _function("LockFileEx", BOOL, HANDLE, DWORD, DWORD, DWORD, DWORD, LPVOID)
UnlockFileEx = _function("UnlockFileEx", BOOL, HANDLE, DWORD, DWORD, DWORD, LPVOID)
CreateJobObject = _function("CreateJobObjectW", HANDLE, LPVOID, LPCWSTR)
SetInformationJobObject = _function("SetInformationJobObject", BOOL, HANDLE, DWORD, LPVOID, DWORD)
AssignProcessToJobObject = _function("AssignProcessToJobObject", BOOL, HANDLE, HANDLE)
GetPriorityClass = _function("GetPriorityClass", DWORD, HANDLE)
SetPriorityClass = _function("SetPriorityClass", BOOL, HANDLE, DWORD)
