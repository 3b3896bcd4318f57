"""Runs the paper's Mask R-CNN and RetinaNet, and puts their outputs in the reader's terms."""

import math

import cv2
import numpy as np

from rulermark_geometry import min_bounding_quad
from rulermark_geometry.arrays import Bytes, Floats, Ints, Picture

from .networks import Networks
from .preprocess import SEGMENTER_STRIDE, Plane, paper_input

MASK_SCORE, DIGIT_SCORE = 0.5, 0.1  # the paper's
_STEPS_ACROSS = 14  # a first guess at the zoom: rulers are about so many millimetres wide


def ruler_mask(networks: Networks, frame: Bytes) -> Picture:
    """The belief that each pixel is the ruler's, by the best mask; all 0 when none scores."""
    masks, scores = networks.run("segmenter", paper_input(frame))
    if not len(scores) or scores[0] < MASK_SCORE:
        return np.zeros(frame.shape[:2], np.float32)
    return np.asarray(masks[0, 0, : frame.shape[0], : frame.shape[1]])


def mask_planes(networks: Networks, frame: Bytes) -> Picture:
    """As the compact segmenter's planes. Ticks are proposed along both long sides of the mask."""
    shrink = 1 / SEGMENTER_STRIDE
    mask = ruler_mask(networks, frame)
    body = cv2.resize(mask, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    body = np.clip(body, 1e-3, 1 - 1e-3)
    planes = np.full((len(Plane), *body.shape), -9, np.float32)
    planes[Plane.BODY] = np.log(body / (1 - body))
    points_px = cv2.findNonZero((mask > 0.5).astype(np.uint8))
    if points_px is None or min(cv2.minAreaRect(points_px)[1]) < 2:
        return planes
    quad_px = min_bounding_quad(points_px.reshape(-1, 2))
    sides_px = np.linalg.norm(quad_px - np.roll(quad_px, -1, axis=0), axis=1)
    a, b, c, d = np.roll(quad_px, -int(sides_px[1::2].sum() > sides_px[::2].sum()), axis=0)
    planes[Plane.STEP] = math.log2((math.dist(a, d) + math.dist(b, c)) / 2 / _STEPS_ACROSS)
    for share in (0.1, 0.9):
        ends = (np.array([a + (d - a) * share, b + (c - b) * share]) + 0.5) * shrink - 0.5
        cv2.polylines(planes[Plane.BAND], [np.rint(ends * 8).astype(np.int32)], False, 0.6, shift=3)
    return planes


def digit_boxes(networks: Networks, rgb: Bytes) -> tuple[Floats, Picture, Ints]:
    """RetinaNet's boxes, scores and indices into SYMBOLS, the surest first."""
    boxes, scores, labels = networks.run("digits", paper_input(rgb))
    kept = scores > DIGIT_SCORE
    return boxes[kept].astype(float) - 0.5, scores[kept], labels[kept].astype(int)
