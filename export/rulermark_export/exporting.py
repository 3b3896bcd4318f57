"""Exports a trained network to ONNX, and refuses one that ONNX Runtime runs differently."""

import hashlib
import io
import json
import warnings
from pathlib import Path

import numpy as np
import torch

from rulermark.files import write_atomically
from rulermark.networks import MANIFEST, MANIFEST_VERSION, open_session

from .recipes import RECIPES
from .render.backgrounds import Backgrounds
from .render.chance import Chance
from .render.glyphs import Glyphs
from .render.scene import Assets
from .training import checkpoint_path

_TOLERANCE = 2e-3


class ParityError(RuntimeError):
    """ONNX Runtime and PyTorch disagree."""


def check_parity(network: torch.nn.Module, model: bytes, inputs: torch.Tensor) -> None:
    outputs = open_session(model).run(None, {"input": inputs.numpy()})
    with torch.no_grad():
        expected = network(inputs)
    for ours, theirs in zip(
        outputs, expected if isinstance(expected, tuple) else [expected], strict=True
    ):
        if ours.shape != theirs.shape or not np.allclose(
            ours, theirs.numpy(), _TOLERANCE, _TOLERANCE
        ):
            raise ParityError(f"ONNX Runtime and PyTorch disagree on input {tuple(inputs.shape)}")


def export(arch: str, run: Path, folder: Path) -> None:
    """Write the checkpoint in `run` to `folder` as ONNX, and enter it in the manifest there."""
    recipe = RECIPES[arch]
    state = torch.load(checkpoint_path(run, arch), map_location="cpu")
    network = recipe.build(False).eval()
    network.load_state_dict(state["average"])
    samples = recipe.batch(Chance(0), Assets(Glyphs(), Backgrounds()), 2)
    inputs = torch.from_numpy(np.stack([sample[0] for sample in samples]))
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        # The tracing exporter writes no paths of this machine into the file.
        torch.onnx.export(
            network,
            (inputs[:1],),
            buffer,  # type: ignore[arg-type]
            input_names=["input"],
            output_names=list(recipe.outputs),
            dynamic_axes={
                "input": {0: "count"} | ({2: "rows", 3: "columns"} if recipe.any_size else {})
            },
            opset_version=17,
            dynamo=False,
        )
    model = buffer.getvalue()
    for trial in (
        inputs,
        inputs[:1].repeat(1, 1, 1, 3 if recipe.any_size else 1),
        torch.zeros_like(inputs[:1]),
    ):
        check_parity(network, model, trial)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / MANIFEST
    models = json.loads(path.read_bytes())["models"] if path.exists() else {}
    models[arch] = {
        "file": f"{arch}.onnx",
        "sha256": hashlib.sha256(model).hexdigest(),
        "steps": state["step"],
        "seed": state["seed"],
    }
    manifest = json.dumps({"version": MANIFEST_VERSION, "models": models}, indent=2, sort_keys=True)
    for target, data in ((folder / f"{arch}.onnx", model), (path, f"{manifest}\n".encode())):
        with write_atomically(target) as file:
            file.write(data)
