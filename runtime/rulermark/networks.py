"""Loads the ONNX models, checked against their manifest."""

import hashlib
import threading
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from rulermark_geometry.arrays import Picture

from .errors import DeviceError, InputError, ModelError
from .files import read_bytes
from .manifest import ARCHITECTURES, SHIPPED, Entry, read_manifest
from .sessions import CPU, choose_providers, open_session

_MAX_MODEL_BYTES = 2_000_000_000
_SMALL_JOBS = ("outline",)  # waking a second thread costs more than it saves


def read_model(folder: Path, entry: Entry) -> bytes:
    path = folder / entry.file
    try:
        model = read_bytes(path, _MAX_MODEL_BYTES)
    except InputError as error:
        raise ModelError(f"{path}: {error}") from error
    if hashlib.sha256(model).hexdigest() != entry.sha256:
        raise ModelError(f"{path} does not match its hash")
    return model


def _load(folder: Path, entry: Entry, threads: int | None, providers: list[str]) -> Any:
    model, path = read_model(folder, entry), folder / entry.file
    try:
        session = open_session(model, threads, providers)
    except DeviceError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        if providers[0] == CPU:
            raise ModelError(f"ONNX Runtime cannot load {path}: {error}") from error
        if len(providers) == 1:
            raise DeviceError(f"{providers[0]} cannot run {path}: {error}") from error
        return _load(folder, entry, threads, providers[1:])
    architecture = ARCHITECTURES[entry.arch]
    inputs = [(item.name, item.shape[1:2]) for item in session.get_inputs()]
    outputs = tuple(item.name for item in session.get_outputs())
    if (inputs, outputs) != ([("input", [architecture.channels])], architecture.outputs):
        raise ModelError(f"{path} is not the {entry.arch} network that the manifest says")
    return session


class Networks:
    """One network for each job: the folder's own, or else the shipped one."""

    def __init__(
        self, folder: Path | None = None, threads: int | None = None, device: str = "cpu"
    ) -> None:
        self.threads, providers = threads, choose_providers(device)
        found = {
            job: (home, entry)
            for home in (SHIPPED, folder or SHIPPED)
            for job, entry in read_manifest(home).items()
        }
        self.entries = {job: entry for job, (_, entry) in found.items()}
        # The shipped scout would pass over a ruler that only a site's own segmenter knows.
        homes = {job: home for job, (home, _) in found.items()}
        self.scouts = "scout" in homes and homes["scout"] == homes["segmenter"]
        self._sessions = {
            job: _load(*place, 1 if job in _SMALL_JOBS else threads, providers)
            for job, place in found.items()
        }
        self.provider: str = self._sessions["segmenter"].get_providers()[0]
        # DirectML takes one run at a time.
        self._turn = threading.Lock() if self.provider.startswith("Dml") else nullcontext()

    def run(self, job: str, planes: Picture) -> list[Picture]:
        """The outputs of one network for one input, without the batch axis."""
        return [output[0] for output in self.run_many(job, planes[None])]

    def run_many(self, job: str, batch: Picture) -> list[Picture]:
        with self._turn:
            return list(self._sessions[job].run(None, {"input": np.ascontiguousarray(batch)}))


def sigmoid(logits: Picture) -> Picture:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def softmax(logits: Picture) -> Picture:
    """Over the first axis."""
    powers = np.exp(logits - logits.max(axis=0))
    return np.asarray(powers / powers.sum(axis=0), np.float32)
