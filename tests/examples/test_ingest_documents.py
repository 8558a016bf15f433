import re
import subprocess
import sys

from ..support.workers import ROOT

DOCUMENTS, AT_ONCE = 300, 16


def test_two_accounts_share_an_api_that_limits_tokens_and_goes_down(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENS_A_MINUTE", "60000")
    options = ["--documents", str(DOCUMENTS), "--outage", "1.5", "--log", tmp_path / "log"]
    command = [sys.executable, ROOT / "examples/ingest_documents", *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr

    def figure(before):
        return int(re.search(rf"{before} ([\d,]+)", done.stdout)[1].replace(",", ""))

    assert figure("when the API had served") < DOCUMENTS
    assert re.search("large: completed .* 0 failed", done.stdout)
    assert (figure("served:"), figure("over the limit:")) == (DOCUMENTS + 5, 0)
    for trouble in ("down:", "overloaded:"):  # those under way, and then one at a time
        assert 1 <= figure(trouble) <= 2 * AT_ONCE
    assert figure(r"of large: \d+, in order, up to") == DOCUMENTS
    assert figure(r"of small: \d+, in order, up to") == 5
    retried = re.findall(r"job_retrying.*?pipeline\.(\w+)", (tmp_path / "log").read_text())
    assert set(retried) == {"notify"}
