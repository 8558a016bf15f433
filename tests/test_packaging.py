import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_the_whole_package_and_runs_the_demo_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("asyncjobs_runtime-*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    files = (file for file in (ROOT / "asyncjobs").rglob("*") if file.is_file())
    assert shipped == {str(f.relative_to(ROOT)) for f in files if "__pycache__" not in f.parts}
    assert "asyncjobs/py.typed" in shipped

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert run("-c", "import asyncjobs; print(asyncjobs.__file__)").startswith(str(tmp_path))
    assert run(ROOT / "examples" / "process_files.py", ROOT / "asyncjobs" / "_base")
