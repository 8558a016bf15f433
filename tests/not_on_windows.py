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
    ],
    "Chromium is on the Linux side": ["web/test_browser.py"],
    "There is no uvloop for Windows": ["*[[]*uvloop*"],
}
