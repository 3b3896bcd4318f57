"""Loads the ONNX models, checked against their manifest."""

import hashlib
import json
import os
from pathlib import Path

import numpy as np

from rulermark_geometry.arrays import Picture

from .errors import ModelError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as ONNX Runtime loads
import onnxruntime

onnxruntime.disable_telemetry_events()

MANIFEST = "manifest.json"
MANIFEST_VERSION = 1
SHIPPED = Path(__file__).with_name("models")


def open_session(model: bytes, threads: int | None = None) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # a plan is kept for every input shape, without end
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


class Networks:
    """The four networks of one folder, by their jobs."""

    def __init__(self, folder: Path = SHIPPED, threads: int | None = None) -> None:
        self.hashes: dict[str, str] = {}
        self._sessions = {}
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            if manifest["version"] != MANIFEST_VERSION:
                raise ModelError(f"{folder} holds models of format {manifest['version']}")
            for name in ("segmenter", "marks", "digits", "outline"):
                entry = manifest["models"][name]
                model = (folder / entry["file"]).read_bytes()
                if hashlib.sha256(model).hexdigest() != entry["sha256"]:
                    raise ModelError(f"{folder / entry['file']} does not match its hash")
                self.hashes[name] = entry["sha256"]
                self._sessions[name] = open_session(model, threads)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(f"cannot load the models in {folder}: {error!r}") from error

    def run(self, name: str, planes: Picture) -> list[Picture]:
        """The outputs of one network for one input, without the batch axis."""
        inputs = {"input": np.ascontiguousarray(planes[None])}
        return [output[0] for output in self._sessions[name].run(None, inputs)]


def sigmoid(logits: Picture) -> Picture:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def softmax(logits: Picture) -> Picture:
    """Over the first axis."""
    powers = np.exp(logits - logits.max(axis=0))
    return np.asarray(powers / powers.sum(axis=0), np.float32)
