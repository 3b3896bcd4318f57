"""What a folder of models holds: for each job, a file, its architecture and its hash."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from .errors import InputError, ModelError
from .files import read_text, write_atomically

MANIFEST = "manifest.json"
MANIFEST_VERSION = 1
SHIPPED = Path(__file__).with_name("models")


class Architecture(NamedTuple):
    job: str
    channels: int
    outputs: tuple[str, ...]
    takes_photos: bool = False  # at a short side that its entry gives


ARCHITECTURES = {
    "segmenter": Architecture("segmenter", 3, ("planes",)),
    "scout": Architecture("scout", 1, ("band",)),
    "marks": Architecture("marks", 2, ("heat", "kinds", "traits")),
    "digits": Architecture("digits", 2, ("heat", "boxes", "symbols", "turns")),
    "glyphs": Architecture("glyphs", 1, ("symbols", "boxes", "turns")),
    "outline": Architecture("outline", 4, ("body",)),
    "maskrcnn": Architecture("segmenter", 3, ("masks", "scores"), True),
    "retinanet": Architecture("digits", 3, ("boxes", "scores", "labels"), True),
}


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    file: str
    sha256: str
    arch: str = ""  # by default the compact network, which has its job's name
    short_side_px: int = 0
    steps: int = 0
    seed: int = 0


class _Manifest(msgspec.Struct):
    version: int
    models: dict[str, Entry] = {}


def read_manifest(folder: Path) -> dict[str, Entry]:
    """The entries by job. Raises ModelError when the manifest is missing or makes no sense."""
    path = folder / MANIFEST
    try:
        manifest = msgspec.json.decode(read_text(path, 10**6), type=_Manifest)
    except (InputError, msgspec.DecodeError, RecursionError) as error:
        raise ModelError(f"cannot load the models: {path}: {error}") from error
    if manifest.version != MANIFEST_VERSION:
        raise ModelError(f"{path} has format {manifest.version}, not {MANIFEST_VERSION}")
    if not manifest.models:
        raise ModelError(f"{path} names no model")
    entries = {}
    for job, entry in manifest.models.items():
        entries[job] = entry = msgspec.structs.replace(entry, arch=entry.arch or job)
        architecture = ARCHITECTURES.get(entry.arch)
        if architecture is None or architecture.job != job:
            raise ModelError(f"{path}: no architecture {entry.arch!r} does the job {job!r}")
        if architecture.takes_photos and not 32 <= entry.short_side_px <= 2048:
            raise ModelError(f"{path}: {entry.arch} needs a short_side_px from 32 to 2048")
    return entries


def enter_model(folder: Path, entry: Entry) -> None:
    """Make `entry` the folder's model for its job."""
    entries = read_manifest(folder) if (folder / MANIFEST).exists() else {}
    entries[ARCHITECTURES[entry.arch].job] = entry
    text = msgspec.json.encode(_Manifest(MANIFEST_VERSION, entries), order="sorted")
    with write_atomically(folder / MANIFEST) as file:
        file.write(msgspec.json.format(text) + b"\n")
