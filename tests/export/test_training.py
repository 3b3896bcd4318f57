import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="training needs the train extra")

import h5py  # noqa: E402

from rulermark import InputError, ModelError, Reader  # noqa: E402
from rulermark.manifest import SHIPPED  # noqa: E402
from rulermark.networks import Networks  # noqa: E402
from rulermark_benchmarks.cli import main as bench  # noqa: E402
from rulermark_export import training  # noqa: E402
from rulermark_export.cli import main  # noqa: E402
from rulermark_export.exporting import ParityError, check_parity  # noqa: E402
from rulermark_export.optimisers import orthogonalised  # noqa: E402
from rulermark_export.recipes import Choice, recipe_for  # noqa: E402
from rulermark_export.render.chance import Chance  # noqa: E402
from rulermark_export.svhn import Svhn  # noqa: E402
from rulermark_export.weights import load_checkpoint, started  # noqa: E402


def train(*arguments):
    assert main(list(map(str, arguments))) == 0


@pytest.fixture(scope="module")
def compact(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compact")
    train("fit", "--arch", "compact", "--run", folder, "--steps", 2, "--no-pretrained")
    train("export", folder, "--arch", "compact", "--run", folder)
    return folder


@pytest.fixture(scope="module")
def svhn(tmp_path_factory):
    """As MATLAB 7.3 wrote it: a number of one digit is stored in place, others by reference."""
    folder = tmp_path_factory.mktemp("svhn")
    with h5py.File(folder / "digitStruct.mat", "w", userblock_size=512) as file:
        refs = file.create_group("#refs#")
        names, boxes = (
            file.create_dataset(f"digitStruct/{name}", (2, 1), h5py.ref_dtype)
            for name in ("name", "bbox")
        )
        for index, labels in enumerate(([7], [2, 10])):
            picture = np.zeros((40, 70, 3), np.uint8)
            lefts = [11 + 20 * place for place in range(len(labels))]
            for left in lefts:
                picture[5:29, left - 1 : left + 13] = 255
            cv2.imwrite(str(folder / (name := f"{index + 1}.png")), picture)
            letters = np.array([[ord(c)] for c in name], np.uint16)
            names[index, 0] = refs.create_dataset(f"n{index}", data=letters).ref
            boxes[index, 0] = (box := refs.create_group(f"b{index}")).ref
            fields = {"left": lefts, "top": 6, "width": 14, "height": 24, "label": labels}
            for key, values in fields.items():
                values = np.broadcast_to(values, len(labels)).astype(float)
                if len(labels) == 1:
                    box[key] = values[None]
                    continue
                cells = box.create_dataset(key, (len(labels), 1), h5py.ref_dtype)
                for at, value in enumerate(values):
                    cells[at, 0] = refs.create_dataset(f"{key}{at}", data=[[value]]).ref
    return folder


@pytest.fixture(scope="module")
def paper(tmp_path_factory, svhn):
    folder = tmp_path_factory.mktemp("paper")
    shared = ["--run", folder, "--export", folder, "--steps", 1, "--size", 64, "--no-pretrained"]
    train("fit", "--arch", "maskrcnn", "--light", *shared)
    train("fit", "--arch", "retinanet", "--svhn", svhn, *shared)
    return folder


def test_fit_export_and_read(compact, reader, tape):
    fresh = Reader(models=compact)
    assert not set(fresh.model_hashes.values()) & set(reader.model_hashes.values())
    assert fresh.read(tape.scene.image).calibration is None  # it has learnt nothing yet


def test_the_papers_networks_run_through_the_reader_and_its_tables(paper, reader, tmp_path, capsys):
    entries = Networks(paper).entries
    assert (entries["segmenter"].arch, entries["digits"].arch) == ("maskrcnn", "retinanet")
    assert entries["marks"].sha256 == reader.model_hashes["marks"]
    train("render", tmp_path, "--suite", "tapes", "--count", 1, "--size", 640, 480)
    bench(["paper", str(tmp_path), "--models", str(paper), "--json"])
    ours, theirs = json.loads(capsys.readouterr().out)["Table IV: segmentation"]
    assert ours["photos"] == theirs["photos"] == 1
    assert theirs["Dice mean"] < 0.8


@pytest.mark.parametrize("arch", ["maskrcnn", "retinanet"])
def test_a_trained_network_sees_photos_at_the_size_that_it_is_given(arch):
    model = recipe_for(Choice(arch)).build(False).eval().model
    assert model.transform([torch.zeros(3, 64, 96)])[0].tensors.shape == (1, 3, 64, 96)


def test_the_defaults_are_the_papers():
    layer = torch.nn.Linear(1, 1)
    masks, digits = (recipe_for(Choice(arch)) for arch in ("maskrcnn", "retinanet"))
    sgd = masks.optimiser(layer).defaults
    assert (masks.learning_rate, sgd["momentum"], sgd["weight_decay"]) == (0.0025, 0.9, 0.0001)
    assert type(digits.optimiser(layer)) is torch.optim.Adam
    assert (digits.learning_rate, digits.max_gradient) == (1e-5, 1e-3)
    assert (digits.batch_size, digits.short_side_px) == (4, 900)


def test_svhn_boxes_lie_on_their_digits(svhn, tmp_path):
    photo = Svhn(svhn)[1]
    assert photo.symbols.tolist() == [2, 0]
    y, x = np.nonzero(photo.rgb[:, :27, 0])
    expected = [[x.min() - 0.5, y.min() - 0.5], [x.max() + 0.5, y.max() + 0.5]]
    assert photo.corners_px[0, [0, 2]].tolist() == expected
    assert Svhn(svhn)[0].symbols.tolist() == [7]
    with pytest.raises(InputError, match="no SVHN folder"):
        Svhn(tmp_path)


@pytest.mark.parametrize("augment", [True, False])
def test_boxes_follow_the_augmentation(svhn, assets, augment):
    own = replace(assets, photos=Svhn(svhn), photo_share=1)
    for inputs, boxes in recipe_for(Choice("retinanet", 96, False, augment)).batch(
        Chance(0), own, 8
    ):
        for x0, y0, x1, y1, _ in np.rint(boxes[boxes[:, 4] >= 0]).astype(int):
            assert (inputs[1, y0:y1, x0:x1] > 0.7).mean() > (0.55 if augment else 0.9)


@pytest.mark.parametrize("arch", ["segmenter", "marks", "digits", "glyphs", "outline"])
def test_the_shipped_weights_load_back_into_pytorch(arch, assets):
    inputs = torch.from_numpy(recipe_for(Choice(arch)).batch(Chance(1), assets, 2)[0][0][None])
    network = started(Choice(arch), "shipped").eval()
    check_parity(network, (SHIPPED / f"{arch}.onnx").read_bytes(), [inputs])


def test_a_weights_file_must_be_of_the_same_network(compact, paper):
    network = started(Choice("retinanet"), str(paper / "retinanet.pt"))
    chosen = load_checkpoint(paper / "retinanet.pt")["chosen"]
    assert all(torch.equal(chosen[name], tensor) for name, tensor in network.state_dict().items())
    with pytest.raises(InputError, match="no weights for digits"):
        started(Choice("digits"), str(compact / "marks.pt"))
    with pytest.raises(InputError, match="no file of PyTorch weights"):
        started(Choice("digits"), str(compact / "manifest.json"))


def test_export_fails_when_the_two_disagree(compact):
    other = recipe_for(Choice("marks")).build(False).eval()
    with pytest.raises(ParityError):
        check_parity(other, (compact / "marks.onnx").read_bytes(), [torch.randn(1, 2, 64, 128)])


@pytest.mark.parametrize("job", ["marks", "digits"])
def test_a_model_under_another_jobs_name_is_refused(compact, tmp_path, job):
    entry = json.loads((compact / "manifest.json").read_text())["models"]["outline"]
    entry |= {"file": str(compact / entry["file"]), "arch": job}
    (tmp_path / "manifest.json").write_text(json.dumps({"version": 1, "models": {job: entry}}))
    with pytest.raises(ModelError, match=f"is not the {job} network"):
        Reader(models=tmp_path)


def test_orthogonalising_keeps_the_singular_vectors():
    matrix = torch.randn(40, 100, generator=torch.Generator().manual_seed(0))
    u, _, vt = torch.linalg.svd(matrix, full_matrices=False)
    core = u.T @ orthogonalised(matrix.T).T @ vt.T
    assert (core - torch.eye(40)).abs().max() < 0.35


def test_a_killed_run_goes_on_as_if_unbroken(tmp_path, assets, monkeypatch):
    often = replace(recipe_for(Choice("marks")), save_every_steps=2)
    monkeypatch.setattr(training, "recipe_for", lambda _: often)
    whole, broken = (training.Plan(Choice("marks"), tmp_path / name, steps=4) for name in "ab")
    training.fit(whole, assets)
    load = training._Batches.__getitem__
    with monkeypatch.context() as patch:
        patch.setattr(training._Batches, "__getitem__", lambda s, i: load(s, i) if i < 3 else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            training.fit(broken, assets)
    training.fit(broken, assets)
    expected, found = (load_checkpoint(p.run / "marks.pt")["chosen"] for p in (whole, broken))
    for name, weights in expected.items():
        np.testing.assert_allclose(found[name], weights, atol=1e-6)
    with pytest.raises(InputError, match="other options"):
        training.fit(training.Plan(Choice("marks"), whole.run, steps=6, seed=1), assets)


def test_the_weights_that_validate_best_are_chosen(tmp_path, assets, monkeypatch):
    changes = {"save_every_steps": 1, "validation_batches": 1, "batch_size": 2}
    recipe = replace(recipe_for(Choice("marks")), **changes)
    losses = iter([3.0, 1.0, 2.0])
    monkeypatch.setattr(training, "recipe_for", lambda _: recipe)
    monkeypatch.setattr(training, "_validation_loss", lambda *_: next(losses))
    training.fit(training.Plan(Choice("marks"), tmp_path, steps=3), assets)
    assert load_checkpoint(tmp_path / "marks.pt")["chosen_step"] == 2
    log = map(json.loads, (tmp_path / "marks.jsonl").read_text().splitlines())
    assert [line["validation"] for line in log] == [3, 1, 2]
