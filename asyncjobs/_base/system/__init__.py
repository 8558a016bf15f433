"""All that differs between operating systems. Each name is documented in its POSIX version."""

import sys

if sys.platform == "win32":
    from . import windows_files as files
    from . import windows_processes as processes
else:
    from . import posix_files as files
    from . import posix_processes as processes

STOP_SIGNALS = processes.STOP_SIGNALS
starting_child, being_child = processes.starting_child, processes.being_child
family_killer, process_settings = processes.family_killer, processes.process_settings
shell_word = processes.shell_word

CLOSING_DROPS_LOCKS, READ_WRITE = files.CLOSING_DROPS_LOCKS, files.READ_WRITE
create_held, is_held, lock_bytes = files.create_held, files.is_held, files.lock_bytes
share_like, loopback_id = files.share_like, files.loopback_id
after_fork, keep_from_children = files.after_fork, files.keep_from_children
