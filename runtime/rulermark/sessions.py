"""ONNX Runtime sessions, with telemetry off, on the device that was asked for and no other."""

import os

from .errors import DeviceError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as ONNX Runtime loads
import onnxruntime

onnxruntime.disable_telemetry_events()

CPU = "CPUExecutionProvider"
_SUFFIX = "executionprovider"
_ALIASES = {"directml": "dml"}
_AUTO = ("cuda", "directml")
# Strips come in every length, and by default CUDA would time each algorithm anew for each.
_SETTINGS = {"CUDAExecutionProvider": {"cudnn_conv_algo_search": "HEURISTIC"}}
_REMOTE = ("azure",)  # it would send photos to a server


def local_providers() -> dict[str, str]:
    """The installed providers, by their names as devices."""
    names = {p.lower().removesuffix(_SUFFIX): p for p in onnxruntime.get_available_providers()}
    aliases = {short: name for name, short in _ALIASES.items()}
    return {aliases.get(n, n): provider for n, provider in names.items() if n not in _REMOTE}


def choose_providers(device: str) -> list[str]:
    """The providers that will do for `device`, the preferred one first."""
    name, providers = device.strip().lower().removesuffix(_SUFFIX), local_providers()
    if name == "auto":
        return [providers[name] for name in _AUTO if name in providers] + [CPU]
    name = {short: name for name, short in _ALIASES.items()}.get(name, name)
    if name not in providers:
        raise DeviceError(
            f"the device {device!r} is absent: this ONNX Runtime has {', '.join(providers)}"
        )
    return [providers[name]]


def open_session(
    model: bytes, threads: int | None = None, providers: list[str] | None = None
) -> onnxruntime.InferenceSession:
    providers = providers or [CPU]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # a plan is kept for every input shape, without end
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    settings = [_SETTINGS.get(provider, {}) for provider in providers]
    # Its own fallback would print to standard output, and move to the CPU at any later fault.
    session = onnxruntime.InferenceSession(model, options, providers, settings, enable_fallback=0)
    if session.get_providers()[0] not in providers:  # one that fails to load only logs a line
        raise DeviceError(f"{providers[0]} is installed but did not start: check its drivers")
    return session
