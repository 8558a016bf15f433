"""What tests do to processes, on POSIX and on Windows. Run as a file, it presses Ctrl-C there."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys

import psutil

WINDOWS = sys.platform == "win32"

if WINDOWS:
    import _winapi

    FOREGROUND = {"creationflags": subprocess.CREATE_NO_WINDOW}
    KILL = signal.SIGTERM
    INTERRUPTED = 0xC000013A
else:
    FOREGROUND = {
        "start_new_session": True,
        # A shell starts background commands, perhaps these tests, with Ctrl-C ignored.
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    }
    """Options of `Popen`, for a process that has a terminal's Ctrl-C to itself and its children."""
    KILL = signal.SIGKILL
    """For `os.kill`: no process can catch it."""
    INTERRUPTED = -signal.SIGINT
    """The exit status after a `KeyboardInterrupt`."""


def press_ctrl_c(process):
    if WINDOWS:  # it takes a process that can leave its own console
        subprocess.run([sys.executable, "-P", __file__, str(process.pid)], check=True)
    else:
        os.killpg(process.pid, signal.SIGINT)


def ask_to_stop(process, number):
    """Windows has only Ctrl-C for that."""
    press_ctrl_c(process) if WINDOWS else process.send_signal(number)


def kill_all(process):
    """One that was started in the `FOREGROUND`, and its children."""
    with contextlib.suppress(ProcessLookupError, psutil.NoSuchProcess):
        if not WINDOWS:
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            children = psutil.Process(process.pid).children(recursive=True)
            process.kill()
            for child in children:
                with contextlib.suppress(psutil.Error):
                    child.kill()
    process.wait()


def append(path, data):
    """In one step, whoever else appends. On Windows, mode "a" seeks and then writes."""
    if not WINDOWS:
        with open(path, "ab") as file:
            file.write(data)
        return
    append_only, share_all, open_always = 4, 7, 4
    handle = _winapi.CreateFile(str(path), append_only, share_all, 0, open_always, 0, 0)
    try:
        _winapi.WriteFile(handle, data)
    finally:
        _winapi.CloseHandle(handle)


def open_descriptors():
    return psutil.Process().num_handles() if WINDOWS else psutil.Process().num_fds()


def is_gone(pid):
    if WINDOWS:
        return not psutil.pid_exists(int(pid))
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


if __name__ == "__main__":
    kernel = ctypes.windll.kernel32
    kernel.FreeConsole()
    if kernel.AttachConsole(int(sys.argv[1])):  # else it has ended
        kernel.SetConsoleCtrlHandler(None, True)
        assert kernel.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
