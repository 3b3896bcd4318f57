"""Kills and full disks, at every step of writing."""

import errno
import itertools
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from rulermark import InputError
from rulermark.journal import open_journal

HEADER, ROWS = b"name\n", {key: f"{key} one\n{key} two\n".encode() for key in "abc"}
WHOLE = HEADER + b"".join(ROWS.values())


def finish(path, drop=""):
    with open_journal(path, HEADER, "settings") as journal:
        journal.drop(set(drop))
        for key in sorted(ROWS.keys() - {row.key for row in journal.rows}):
            journal.add(key, "", "ok", ROWS[key])


def test_a_kill_after_any_byte_loses_and_doubles_nothing(tmp_path):
    finish(path := tmp_path / "out.csv")
    listing = tmp_path / "out.csv.progress"
    head, *lines = listing.read_bytes().splitlines(keepends=True)
    state = {path: HEADER, listing: head}
    for line, row in zip(lines, ROWS.values(), strict=True):
        for file, byte in [*((listing, b) for b in line), *((path, b) for b in row)]:
            state[file] += bytes([byte])
            for name, content in state.items():
                name.write_bytes(content)
            finish(path)
            assert path.read_bytes() == WHOLE


class Killed(BaseException):
    pass


@pytest.mark.parametrize("step", range(6))
def test_a_kill_while_starting_or_dropping_rows(tmp_path, monkeypatch, step):
    path, steps, replace = tmp_path / "out.csv", itertools.count(), Path.replace

    def dying(source, target):
        if source != target and next(steps) == step:
            raise Killed
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", dying)
    with pytest.raises(Killed):  # noqa: PT012 (in one or the other)
        finish(path)
        finish(path, drop="a")
    finish(path)
    assert sorted(path.read_bytes().splitlines()) == sorted(WHOLE.splitlines())


@pytest.mark.parametrize("step", range(2, 8))
def test_a_full_disk_leaves_whole_rows(tmp_path, monkeypatch, step):
    path, steps = tmp_path / "out.csv", itertools.count()

    def filling(_):
        if next(steps) == step:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", filling)
    with pytest.raises(OSError, match="No space"):
        finish(path)
    assert path.read_bytes() == HEADER + b"".join(list(ROWS.values())[: step // 2 - 1])
    finish(path)
    assert path.read_bytes() == WHOLE


def test_a_damaged_list_resumes_rightly_or_touches_nothing(tmp_path):
    finish(path := tmp_path / "out.csv")
    listing, rng = tmp_path / "out.csv.progress", np.random.default_rng(0)
    whole = listing.read_bytes()
    for _ in range(200):
        data = bytearray(whole)
        data[rng.integers(len(data))] = rng.choice(list(b'0-9"[],\n\xff'))
        listing.write_bytes(data)
        with suppress(InputError), open_journal(path, HEADER, "settings") as journal:
            assert path.read_bytes() == WHOLE[: len(HEADER) + len(journal.rows) * len(ROWS["a"])]
            path.write_bytes(WHOLE)
        assert path.read_bytes() == WHOLE


@pytest.mark.skipif(os.name == "nt", reason="it needs a limit on the size of files")
def test_files_that_do_not_fit_leave_the_earlier_ones_as_they_were(tmp_path):
    photo = Path(__file__).parents[2] / "examples" / "tape.jpg"
    old = {tmp_path / "a.tif": b"old", tmp_path / "tape.jpg.rulermark.json": b"old"}
    for path, content in old.items():
        path.write_bytes(content)
    script = """
import resource, sys
from rulermark.cli import main
photo, out = sys.argv[1:]
main(["measure", photo])
resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
calls = [["measure", photo, option, out] for option in ("--save", "--overlay", "--rectified")]
print([main(call) for call in [*calls, ["convert", photo, f"{out}/a.tif", "--overwrite"]]])"""
    done = subprocess.run([sys.executable, "-c", script, photo, tmp_path], capture_output=True)
    assert done.stdout.splitlines()[-1] == b"[1, 1, 1, 1]"
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == old
