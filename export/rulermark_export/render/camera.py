"""Where a face stands before a pinhole camera. A face may be bent round a cylinder."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from .face import Floats


@dataclass(frozen=True)
class Pose:
    """The face's point `anchor_mm` is seen at `anchor_px`, at `px_per_mm` before tilting."""

    size_px: tuple[int, int]
    focal_px: float
    anchor_mm: tuple[float, float]
    anchor_px: tuple[float, float]
    px_per_mm: float
    roll_rad: float = 0.0
    tilt_rad: float = 0.0
    tilt_axis_rad: float = 0.0  # 0 turns the face about its own length
    bend_per_mm: float = 0.0
    mirrored: bool = False

    @cached_property
    def _intrinsics(self) -> Floats:
        x_px, y_px = (np.array(self.size_px) - 1) / 2
        return np.array([[self.focal_px, 0, x_px], [0, self.focal_px, y_px], [0, 0, 1]])

    @cached_property
    def rotation(self) -> Floats:
        axis = np.array([math.cos(self.tilt_axis_rad), math.sin(self.tilt_axis_rad), 0])
        roll = cv2.Rodrigues(np.array([0, 0, self.roll_rad], np.float64))[0]
        tilt = cv2.Rodrigues(axis * self.tilt_rad)[0]
        return np.asarray(roll @ tilt * [-1 if self.mirrored else 1, 1, 1], np.float64)

    @cached_property
    def translation_mm(self) -> Floats:
        ray = np.linalg.solve(self._intrinsics, [*self.anchor_px, 1])
        return np.asarray(ray * self.focal_px / self.px_per_mm, np.float64)

    def project(self, points_mm: ArrayLike) -> Floats:
        """Pixels of (N, 2) points on the face."""
        x_mm, y_mm = (np.asarray(points_mm, np.float64) - self.anchor_mm).T
        z_mm = np.zeros_like(x_mm)
        if bend := self.bend_per_mm:
            x_mm, z_mm = np.sin(x_mm * bend) / bend, (1 - np.cos(x_mm * bend)) / bend
        camera_mm = np.stack([x_mm, y_mm, z_mm], 1) @ self.rotation.T + self.translation_mm
        seen = camera_mm @ self._intrinsics.T
        return np.asarray(seen[:, :2] / np.maximum(seen[:, 2:], 1e-3), np.float64)

    def rays(self) -> tuple[Floats, Floats]:
        """The camera's centre, and the matrix from (x, y, 1) to a ray, about the anchor."""
        return (
            -self.rotation.T @ self.translation_mm,
            self.rotation.T @ np.linalg.inv(self._intrinsics),
        )
