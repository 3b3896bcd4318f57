"""Exports a trained network to ONNX, and refuses one that ONNX Runtime runs differently."""

import hashlib
import io
import warnings
from pathlib import Path

import numpy as np
import torch

from rulermark.files import write_atomically
from rulermark.manifest import ARCHITECTURES, Entry, enter_model
from rulermark.sessions import open_session

from .recipes import Choice, recipe_for
from .render.backgrounds import Backgrounds
from .render.chance import Chance
from .render.glyphs import Glyphs
from .render.scene import Assets
from .weights import checkpoint_path, load_checkpoint

_TOLERANCE = 2e-3


class ParityError(ValueError):
    """ONNX Runtime and PyTorch disagree."""


def _close(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return ours.shape == theirs.shape and np.allclose(ours, theirs, _TOLERANCE, _TOLERANCE)


def _same_detections(ours: list[np.ndarray], theirs: list[np.ndarray]) -> bool:
    """In any order, since two scores may differ by less than the rounding."""
    mine, others = (list(zip(*(part[0] for part in side), strict=True)) for side in (ours, theirs))
    return len(mine) == len(others) and all(
        any(all(map(_close, one, other)) for other in others[max(0, index - 5) : index + 6])
        for index, one in enumerate(mine)
    )


def check_parity(
    network: torch.nn.Module, model: bytes, trials: list[torch.Tensor], detects: bool = False
) -> None:
    session = open_session(model)
    for inputs in trials:
        with torch.no_grad():
            given = network(inputs)
        theirs = [part.numpy() for part in (given if isinstance(given, tuple) else [given])]
        ours = session.run(None, {"input": inputs.numpy()})
        if not (_same_detections(ours, theirs) if detects else all(map(_close, ours, theirs))):
            raise ParityError(f"ONNX Runtime and PyTorch disagree at {tuple(inputs.shape)}")


def to_onnx(network: torch.nn.Module, choice: Choice) -> bytes:
    """Checked on rendered inputs, on one of another size, and on a blank one."""
    recipe, architecture = recipe_for(choice), ARCHITECTURES[choice.arch]
    samples = recipe.batch(Chance(0), Assets(Glyphs(), Backgrounds()), 2)
    inputs = torch.from_numpy(np.stack([sample[0] for sample in samples]))
    axes = {0: "count"} | ({2: "rows", 3: "columns"} if recipe.any_size else {})
    buffer = io.BytesIO()
    # The parity check judges what the tracer warns of.
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        # The tracing exporter writes no paths of this machine into the file.
        torch.onnx.export(
            network.eval(),
            (inputs[:1],),
            buffer,  # type: ignore[arg-type]
            input_names=["input"],
            output_names=list(architecture.outputs),
            dynamic_axes={"input": axes},
            opset_version=17,
            do_constant_folding=False,  # so that the weights can be loaded again, by name
            dynamo=False,
        )
    wider = torch.cat([inputs[:1], inputs[1:2]], 3) if recipe.any_size else inputs
    # On a perfectly even picture, boxes tie, and each runtime breaks ties in its own way.
    blank = 0.45 + 0.02 * torch.rand(inputs[:1].shape, generator=torch.Generator().manual_seed(0))
    model = buffer.getvalue()
    check_parity(network, model, [inputs[1:2], wider, blank], architecture.takes_photos)
    return model


def export(arch: str, run: Path, folder: Path) -> None:
    """Write the checkpoint in `run` to `folder` as ONNX, and enter it in the manifest there."""
    state = load_checkpoint(checkpoint_path(run, arch))
    recipe = recipe_for(choice := Choice(**state["choice"]))
    network = recipe.build(False)
    network.load_state_dict(state["chosen"])
    model, name = to_onnx(network, choice), f"{arch}.onnx"
    folder.mkdir(parents=True, exist_ok=True)
    with write_atomically(folder / name) as file:
        file.write(model)
    sha256 = hashlib.sha256(model).hexdigest()
    enter_model(
        folder, Entry(name, sha256, arch, recipe.short_side_px, state["chosen_step"], state["seed"])
    )
