"""Reading files within a limit, and writing them so that a kill leaves no half of one."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import InputError


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    try:
        if not path.is_file():
            raise InputError("not a file" if path.exists() else "no such file")
        if path.stat().st_size > limit_bytes:
            raise InputError(f"the file is over the limit of {limit_bytes // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot open the file: {error.strerror}") from error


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
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
