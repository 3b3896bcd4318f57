import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="training needs the train extra")

from rulermark import Reader  # noqa: E402
from rulermark_export import training  # noqa: E402
from rulermark_export.cli import main  # noqa: E402
from rulermark_export.exporting import ParityError, check_parity  # noqa: E402
from rulermark_export.recipes import RECIPES  # noqa: E402


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    for arch in RECIPES:
        shared = ["--arch", arch, "--run", str(folder)]
        main(["fit", *shared, "--steps", "2", "--no-pretrained"])
        main(["export", str(folder), *shared])
    return folder


def test_fit_export_and_read(folder, tape):
    reader = Reader(models=folder)
    assert reader.model_hashes.keys() == RECIPES.keys()
    assert reader.read(tape.scene.image).calibration is None  # it has learnt nothing yet


def test_export_fails_when_the_two_disagree(folder):
    other = RECIPES["marks"].build(False).eval()
    with pytest.raises(ParityError):
        check_parity(other, (folder / "marks.onnx").read_bytes(), torch.randn(1, 2, 64, 128))


def test_a_killed_run_goes_on_as_if_unbroken(tmp_path, assets, monkeypatch):
    monkeypatch.setattr(training, "_SAVE_EVERY_STEPS", 2)
    training.fit("marks", tmp_path / "whole", assets, 4)
    load = training._Batches.__getitem__
    with monkeypatch.context() as patch:
        patch.setattr(training._Batches, "__getitem__", lambda s, i: load(s, i) if i < 3 else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            training.fit("marks", tmp_path / "broken", assets, 4)
    training.fit("marks", tmp_path / "broken", assets, 4)
    whole, broken = (
        torch.load(tmp_path / run / "marks.pt")["network"] for run in ("whole", "broken")
    )
    for name, weights in whole.items():
        np.testing.assert_allclose(broken[name], weights, atol=1e-6)
