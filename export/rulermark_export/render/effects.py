"""What light, lens and camera do to a scene. None of it moves a tick."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from .backgrounds import cloud
from .chance import Chance, Colour
from .paint import Picture

Bytes = NDArray[np.uint8]
_GRAIN = np.random.default_rng(2).standard_normal((768, 768, 1)).astype(np.float32).repeat(3, 2)


def strands(image: Bytes | Picture, rng: Chance, colour: Colour, thickness_px: int) -> None:
    """Draw hairs, threads or cables."""
    height_px, width_px = image.shape[:2]
    steps = np.linspace(0, 1, 12)[:, None]
    for _ in range(rng.randint(1, 14)):
        start = np.array([rng.uniform(0, width_px), rng.uniform(0, height_px)])
        reach, curl = (np.array([rng.gauss(0, width_px / 4) for _ in "xy"]) for _ in range(2))
        points = (start + reach * steps + curl * steps**2).astype(np.int32)
        cv2.polylines(image, [points], False, colour, thickness_px, cv2.LINE_AA)


def _glare(image: Bytes, rng: Chance) -> None:
    height_px, width_px = image.shape[:2]
    for _ in range(rng.randint(1, 10)):
        centre = rng.randrange(width_px), rng.randrange(height_px)
        axes = (
            round(width_px * rng.log_uniform(0.004, 0.03)),
            round(width_px * rng.uniform(0, 0.01)),
        )
        cv2.ellipse(image, centre, axes, rng.uniform(0, 180), 0, 360, (250,) * 3, -1, cv2.LINE_AA)


def _light(picture: Picture, rng: Chance, harm: float) -> Bytes:
    height_px, width_px = picture.shape[:2]
    field = np.exp(cloud(rng, (32, 32), (3, 3)) * rng.uniform(0, 0.08 + 0.14 * harm))
    if rng.hit(0.2 * harm):  # a cast shadow
        shadow = np.clip(cloud(rng, (32, 32), (3, 3)) * rng.uniform(2, 12), 0, 1)
        field *= 1 - rng.uniform(0.2, 0.65) * shadow
    if rng.hit(0.15):  # flash fall-off
        x, y = (np.linspace(-1, 1, 32, dtype=np.float32) + rng.uniform(-0.4, 0.4) for _ in "xy")
        field /= 1 + rng.uniform(0.1, 0.2 + 0.6 * harm) * (x**2 + y[:, None] ** 2)
    gain = 255 * (rng.uniform(1 - 0.55 * harm, 1) if rng.hit(0.25) else rng.uniform(0.92, 1.2))
    cast = rng.uniform(-0.1, 0.35) if rng.hit(0.25) else 0
    gains = [gain * (1 - cast * part) * rng.uniform(0.95, 1.05) for part in (0, 0.45, 1.2)]
    light = cv2.resize(cv2.merge([field * gain for gain in gains]), (width_px, height_px))
    lit = cv2.multiply(picture, light)
    grain = _GRAIN if max(picture.shape) <= 512 else _tiled_grain(height_px, width_px)
    x_px, y_px = rng.randrange(256), rng.randrange(256)
    grain = grain[y_px : y_px + height_px, x_px : x_px + width_px]
    sigma, haze = rng.log_uniform(0.5, 2 + 5 * harm), rng.uniform(0, 35) * rng.hit(0.3)
    return np.asarray(cv2.addWeighted(lit, 1, grain, sigma, haze, dtype=cv2.CV_8U), np.uint8)


def _tiled_grain(height_px: int, width_px: int) -> Picture:
    return np.tile(_GRAIN, (height_px // 768 + 2, width_px // 768 + 2, 1))


def _motion_kernel(rng: Chance, length_px: float) -> Picture:
    reach = math.ceil(length_px / 2) + 1
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    angle = rng.uniform(0, math.pi)
    along, across = (
        x * math.cos(angle) + y * math.sin(angle),
        y * math.cos(angle) - x * math.sin(angle),
    )
    kernel = np.clip(1 - np.abs(across), 0, 1) * np.clip(length_px / 2 + 0.5 - np.abs(along), 0, 1)
    return np.asarray(kernel / kernel.sum(), np.float32)


def photograph(picture: Picture, rng: Chance, harm: float, blur_px: float) -> Bytes:
    """Light, blur and compress a picture. `harm` runs from 0 to 1; `blur_px` caps the defocus."""
    if rng.hit(0.55):
        sigma_px = rng.log_uniform(0.35, max(0.35, blur_px))
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma_px), np.float32)
    elif rng.hit(0.2 * harm):
        kernel = _motion_kernel(rng, rng.uniform(1, 3 * blur_px))
        picture = np.asarray(cv2.filter2D(picture, -1, kernel), np.float32)
    image = _light(picture, rng, harm)
    if rng.hit(0.08 * harm):
        strands(image, rng, (rng.uniform(10, 90),) * 3, max(1, image.shape[1] // 600))
    if rng.hit(0.15 * harm):
        _glare(image, rng)
    if rng.hit(0.25):  # a camera's sharpening, with its halos
        amount, soft = rng.uniform(0.3, 1.5), cv2.GaussianBlur(image, (0, 0), rng.uniform(0.7, 1.6))
        cv2.addWeighted(image, 1 + amount, soft, -amount, 0, image)
    if rng.hit(0.07):
        cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB, image)
    if rng.hit(0.45):
        quality = round(rng.uniform(90 - 60 * harm, 95))
        data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        image = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR), np.uint8)
    return image
