"""Reading files within a limit, and writing them so that a kill leaves no half of one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import InputError


def check_length(length_bytes: int, limit_bytes: int) -> None:
    if length_bytes > limit_bytes:
        raise InputError(f"the file is over the limit of {limit_bytes // 10**6} MB")


@contextmanager
def open_file(path: Path, limit_bytes: int) -> Iterator[BinaryIO]:
    try:
        if path.is_dir():
            raise InputError("it is a folder, whose files were not read")
        if not path.is_file():
            raise InputError("not a file" if path.exists() else "no such file")
        check_length(path.stat().st_size, limit_bytes)
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot open the file: {error.strerror}") from error


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    with open_file(path, limit_bytes) as file:
        return file.read()


def starts_as_dicom(prefix: bytes) -> bool:
    return prefix[128:132] == b"DICM"


def read_text(path: Path, limit_bytes: int) -> str:
    try:
        return read_bytes(path, limit_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("the file is not UTF-8 text: save it as UTF-8") from error


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the name `path` once it is whole."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the name on an empty file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
