import random
from contextlib import suppress

import pytest

from rulermark import InputError, Profile, Reader
from rulermark.profiles import load_profile

CLEAN = 'version = 1\nname = "Ward tape"\ntick_mm = 2\nwidth_mm = 12.5\n'


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("version = 1", 'version = "1"').encode(),
        CLEAN.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        CLEAN.replace("tick_mm = 2", 'Tick_MM = "2"').encode(),
    ],
)
def test_a_profile_as_people_save_it(tmp_path, data):
    (tmp_path / "tape.toml").write_bytes(data)
    assert load_profile(tmp_path / "tape.toml") == Profile(2, width_mm=12.5, name="Ward tape")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tick_mm = 1", "version = 1"),
        ("version = 2\ntick_mm = 1", "version = 1"),
        ("version = 1\ntick = 1", "unknown key tick"),
        ("version = 1\ntick_mm = 0,5", "line 2"),
        ("version = 1\ntick_mm = -1", "above 0"),
        ("version = 1\ntick_mm = nan", "above 0"),
        ("version = 1\nmarks_mm = [1, 3, 2, 4]", "rising"),
        ("version = 1\nmarks_mm = [1, 2, 3, 4]\ntick_mm = 1", "not both"),
        ("version = 1", "needs"),
    ],
)
def test_a_bad_profile_names_its_cause(tmp_path, text, cause):
    (tmp_path / "tape.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_profile(tmp_path / "tape.toml")


def test_built_in_names():
    assert load_profile(" UNC-15").marks_mm == tuple(range(1, 16))
    with pytest.raises(InputError, match="williams"):
        Reader(ruler="wiliams")


def test_a_damaged_profile_gives_a_sound_one_or_an_input_error(tmp_path):
    rng, texts = random.Random(0), (CLEAN, "version = 1\nmarks_mm = [1, 2, 3, 5]\n")
    odd = ["nan", "inf", "true", "[]", "{}", '""', "-", "1e999", "9" * 400, "\n", "[", "\0", "="]
    for _ in range(500):
        text = rng.choice(texts)
        at = rng.randrange(len(text))
        (tmp_path / "a.toml").write_text(text[:at] + rng.choice(odd) + text[at + 1 :])
        with suppress(InputError):
            profile = load_profile(tmp_path / "a.toml")
            sizes_mm = [profile.tick_mm or 1, profile.width_mm or 1, *(profile.marks_mm or ())]
            assert all(abs(size_mm) < 10_000 for size_mm in sizes_mm)
