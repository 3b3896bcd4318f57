"""Which patient each photo is of, from a study's own CSV."""

from pathlib import Path

from rulermark import InputError
from rulermark.study import read_study


def read_patients(path: Path, folder: Path) -> dict[Path, str]:
    study = read_study(path, folder)
    columns = [name.strip().lower() for name in study.columns]
    if "patient" not in columns:
        raise InputError(f"{path} has no column named 'patient'")
    return {photo.path.resolve(): photo.values[columns.index("patient")] for photo in study.photos}
