"""The tests that a run on Windows leaves out, by reason. Each is a pattern for pytest's ids."""

REASONS = {
    "It runs on Linux's tools, and nothing in it depends on the system": [
        "torture",
        "typing",
        "test_packaging.py",
        "test_layers.py",
    ],
    "It starts, stops or reconfigures a server, and the only one is on the Linux side": [
        "stores/test_pgbouncer.py",
        "*::test_after_a_failover_*",
        "*::test_nor_its_cancel_its_progress_or_its_checkpoint*",
        "*::test_work_goes_on_from_what_the_standby_had*",
    ],
    "Chromium and pg_dump are on the Linux side": [
        "web/test_browser.py",
        "*::test_migrating_equals_installing_fresh[[]postgres*",
    ],
    "Windows does not fork": [
        "logs/test_forks.py",
        "*::test_neither_a_forked_child_*",
        "*::test_a_signal_to_a_process_that_a_job_forked_*",
    ],
    "Windows has no SIGTERM that a process can hear, and no SIGSTOP": [
        "*::test_a_frozen_worker_loses_its_jobs_*",
        "*::test_a_signal_cancels_the_plan_and_runs_its_finally[[]15-*",
    ],
    "Windows lets nobody delete or rename an open file": [
        "*::test_nothing_is_acknowledged_once_a_file_is_gone*",
        "*::test_a_worker_whose_file_is_deleted_*",
    ],
    "Wine has no symbolic links, and one user": [
        "*::test_two_names_for_one_file_*",
        "*::test_it_copes_with_whatever_a_folder_holds*",
        "*::test_a_path_that_cannot_be_written_*",
    ],
    "It limits memory with setrlimit": ["*::test_deep_cyclic_and_exploding_values_*"],
    "It reads a pseudo-terminal": [
        "*::test_a_terminal_gets_one_harmless_line_for_each_job*",
        "*::test_by_default_it_shows_progress_*",
        "*::test_progress_is_drawn_on_a_terminal_*",
    ],
    "There is no uvloop for Windows": ["*[[]*uvloop*"],
    "conda-forge has no Python 3.15 for Windows": ["*::test*_a_frozendict_*"],
}
