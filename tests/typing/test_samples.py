import re
import subprocess
import sys
from pathlib import Path

import pytest

from ..support.workers import ROOT

HERE = Path(__file__).parent


@pytest.mark.timeout(300)
def test_mypy_infers_results_and_reports_every_wrong_call_and_nothing_else():
    samples = sorted(HERE.glob("sample_*.py"))
    # The package's own code is the business of `mypy` without arguments.
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", *samples]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    reported = set(re.findall(r"(\w+\.py):(\d+): error", done.stdout))
    wrong = {
        (sample.name, str(number))
        for sample in samples
        for number, line in enumerate(sample.read_text().splitlines(), 1)
        if line.endswith("# wrong")
    }
    assert wrong and reported == wrong, done.stdout + done.stderr
