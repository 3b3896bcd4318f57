import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from rulermark import DeviceError, ModelError, Reader, health, sessions
from rulermark.cli import main
from rulermark.manifest import SHIPPED
from rulermark_geometry import jit

CUDA = "CUDAExecutionProvider"


@pytest.fixture
def doctor(capsys):
    def call(*arguments):
        status = main(["doctor", "--json", *map(str, arguments)])
        found = map(json.loads, capsys.readouterr().out.splitlines())
        return status, {item["check"]: item for item in found if not item["ok"]}

    return call


@pytest.fixture
def broken_gpu(monkeypatch):
    """CUDA is listed, but this ONNX Runtime cannot start it, as when a driver is missing."""
    if "cuda" in sessions.local_providers():
        pytest.skip("this ONNX Runtime has CUDA")
    monkeypatch.setattr(sessions, "local_providers", lambda: {"cuda": CUDA, "cpu": sessions.CPU})


def test_a_sound_installation_passes(doctor):
    assert doctor() == (0, {})


def test_each_fault_comes_with_its_remedy(doctor, tmp_path, monkeypatch):
    shutil.copytree(SHIPPED, tmp_path / "models")
    (tmp_path / "models" / "marks.onnx").write_bytes(b"cut")
    names = ("onnxruntime", "onnxruntime_GPU", "opencv-python", "opencv-contrib-python-headless")
    packages = [SimpleNamespace(name=name) for name in names]
    monkeypatch.setattr(health.metadata, "distributions", lambda: packages)
    monkeypatch.setattr(jit, "cache_folder", lambda: None)
    status, failed = doctor("--models", tmp_path / "models", "--device", "abacus")
    assert status == 1
    assert list(failed) == [
        *("ONNX Runtime package", "OpenCV package", "device", "models", "Numba cache", "self-test")
    ]
    assert all(item["remedy"] for item in failed.values())
    assert "hash" in failed["models"]["detail"]


def test_the_self_test_fails_on_a_wrong_size(doctor, monkeypatch):
    monkeypatch.setattr(health, "_AREA_MM2", 210)
    assert list(doctor()[1]) == ["self-test"]


@pytest.mark.parametrize("device", ["abacus", "azure", ""])
def test_an_absent_or_remote_device_is_an_error(device, tmp_path, tape, capsys):
    with pytest.raises(DeviceError, match="absent"):
        Reader(device=device)
    (tmp_path / "a.jpg").write_bytes(tape.jpeg())
    with pytest.raises(SystemExit, match="2"):
        main(["measure", str(tmp_path / "a.jpg"), "--json", "--device", device])
    assert capsys.readouterr().out == ""


@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.usefixtures("broken_gpu")
def test_a_gpu_that_does_not_start_is_never_a_silent_cpu_run(tape):
    with pytest.raises(DeviceError, match=CUDA):
        Reader(device="CUDA")
    assert Reader(device="auto").read(tape.scene.image).provider == sessions.CPU


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "manifest.json"),
        ('{"version": 2, "models": {}}', "format 2"),
        ('{"version": 1}', "no model"),
        ('{"version": 1, "models": {"marks": {"file": "a", "sha256": ""}}}', "no such file"),
        ('{"version": 1, "models": {"marks": {"file": "a", "sha256": "", "arch": "x"}}}', "job"),
    ],
)
def test_a_bad_folder_of_models_names_its_fault(tmp_path, text, cause):
    (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(ModelError, match=cause):
        Reader(models=tmp_path)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_measuring_opens_no_connection_and_leaves_no_file(tape, tmp_path):
    """By the system calls, which also show what compiled libraries do."""
    (home := tmp_path / "home").mkdir()
    (tmp_path / "a.jpg").write_bytes(tape.jpeg())
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_"))}
    trace = ["strace", "-f", "-qq", "-e", "trace=network", "-e", "signal=none", "-o", "calls"]
    done = subprocess.run(
        [*trace, sys.executable, "-m", "rulermark", "measure", "a.jpg", "--json"],
        env=kept | {"HOME": str(home), "TMPDIR": str(home)},
        cwd=tmp_path,
        capture_output=True,
    )
    assert json.loads(done.stdout)["status"] == "ok"
    assert (tmp_path / "calls").read_text() == ""
    assert not list(home.iterdir())
