"""Writes rendered photos to a folder, with their truth in `labels.jsonl`."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shapely

from rulermark.files import write_atomically
from rulermark.kinds import SYMBOLS

from .render.face import Floats, Symbol
from .render.scene import Assets
from .render.suites import Shot, shoot

LABELS_VERSION = 1


def _printed(symbols: list[tuple[Symbol, Floats]]) -> list[dict[str, Any]]:
    return [
        {"symbol": SYMBOLS[s.index], "box_px": box_px.round(2).tolist(), "numeral": s.numeral}
        for s, box_px in symbols
    ]


def label_of(shot: Shot) -> dict[str, Any]:
    """The fields that the accuracy benchmark reads, then the rest of the exact truth."""
    scene, face, pose = shot.scene, shot.scene.face, shot.scene.pose
    span = shot.span(face.rows[0]) if face else None
    if face is None or span is None:
        return {"version": LABELS_VERSION, "kind": "none"}
    mask = (scene.mask > 0.5).astype(np.uint8)
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    rows = []
    for row in face.rows:
        points_px = pose.project(row.points_mm(row.at_mm))
        seen = scene.visible(points_px)
        rows.append({"px": points_px[seen].round(3).tolist(), "mm": row.at_mm[seen].tolist()})
    return {
        "version": LABELS_VERSION,
        "kind": "ruler",
        "family": shot.family,
        "grade": "rendered",
        "p": span[0][0].tolist(),
        "q": span[0][1].tolist(),
        "mm": span[1],
        "outline": max(contours, key=cv2.contourArea)[:, 0].tolist() if contours else [],
        "ticks": rows,
        "symbols": _printed(shot.symbols()),
        "cut_symbols": _printed(shot.symbols(cut=True)),
        "lesion": [] if shot.lesion_mm is None else pose.project(shot.lesion_mm).tolist(),
        "lesion_mm2": None if shot.lesion_mm is None else shapely.Polygon(shot.lesion_mm).area,
        "pose": {
            "focal_px": pose.focal_px,
            "rotation": pose.rotation.tolist(),
            "translation_mm": pose.translation_mm.tolist(),
            "anchor_mm": list(pose.anchor_mm),
            "bend_per_mm": pose.bend_per_mm,
        },
    }


def render_folder(
    folder: Path, suite: str, count: int, assets: Assets, seed: int, size_px: tuple[int, int]
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty")
    with write_atomically(folder / "labels.jsonl") as labels:
        for index in range(count):
            shot, name = shoot(suite, index, assets, seed, size_px), f"{suite}-{index:05}"
            mask = cv2.imencode(".png", np.rint(shot.scene.mask * 255).astype(np.uint8))[1]
            files = {f"{name}.jpg": shot.jpeg(shot.focal_35mm), f"{name}.mask.png": mask.tobytes()}
            for file_name, data in files.items():
                with write_atomically(folder / file_name) as file:
                    file.write(data)
            labels.write(f"{json.dumps({'file': f'{name}.jpg', **label_of(shot)})}\n".encode())
