"""Where a network's weights come from, and the checkpoints that keep them."""

import pickle
from pathlib import Path
from typing import Any

import onnx
import torch

from rulermark import InputError
from rulermark.manifest import ARCHITECTURES, SHIPPED, read_manifest
from rulermark.networks import read_model

from .recipes import Choice, recipe_for

CHECKPOINT_VERSION = 1
_LEAST_SHARE = 0.8  # of a network's tensors: only its last layers may differ


def checkpoint_path(run: Path, arch: str) -> Path:
    return run / f"{arch}.pt"


def _load(path: Path) -> Any:
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, LookupError, pickle.UnpicklingError) as error:
        raise InputError(f"{path} is no file of PyTorch weights") from error


def load_checkpoint(path: Path) -> dict[str, Any]:
    state: dict[str, Any] = _load(path)
    if state.get("version") != CHECKPOINT_VERSION:
        raise InputError(f"{path} is no checkpoint of format {CHECKPOINT_VERSION}")
    return state


def _exported(folder: Path, arch: str) -> dict[str, torch.Tensor]:
    """Export keeps each weight under its own name, so a model can be trained further."""
    entry = read_manifest(folder).get(ARCHITECTURES[arch].job)
    if entry is None or entry.arch != arch:
        raise InputError(f"{folder} holds no {arch} model")
    graph = onnx.load_from_string(read_model(folder, entry)).graph
    weights = {t.name: torch.tensor(onnx.numpy_helper.to_array(t)) for t in graph.initializer}
    for node in graph.node:  # equal tensors are stored once
        if node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
    return weights


def started(choice: Choice, start: str) -> Any:
    """A network that starts from "imagenet", "random", "coco", "shipped", a folder or a file."""
    network = recipe_for(choice).build(start == "imagenet")
    if start in ("imagenet", "random"):
        return network
    if start == "coco":
        if not hasattr(network, "coco"):
            raise InputError("only maskrcnn and retinanet have COCO weights")
        given = network.coco.get_state_dict(check_hash=True)
    elif start == "shipped" or Path(start).is_dir():
        given = _exported(SHIPPED if start == "shipped" else Path(start), choice.arch)
    else:
        given = _load(Path(start))
        given = given.get("chosen", given)
    target = network if given.keys() & network.state_dict() else getattr(network, "model", network)
    own = {name: t for name, t in target.state_dict().items() if t.is_floating_point()}
    # A head for other classes has another shape, and starts afresh.
    shapes = {name: tensor.shape for name, tensor in own.items()}
    given = {n: t for n, t in given.items() if shapes.get(n, t.shape) == t.shape}
    missing = own.keys() & target.load_state_dict(given, strict=False).missing_keys
    if len(missing) > (1 - _LEAST_SHARE) * len(own):
        raise InputError(f"{start} holds no weights for {choice.arch}")
    return network
