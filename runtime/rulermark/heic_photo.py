"""HEIC photos, as iPhones take them. Needs the `heic` extra."""

from typing import BinaryIO

import numpy as np
import pillow_heif

from .photo import Photo, as_rgb, check_size, decoding, read_exif, whole


def decode_heic(file: BinaryIO) -> Photo:
    with decoding():
        data = whole(file)
        heif = pillow_heif.open_heif(data)
        check_size(*heif.size)
        # libheif applies the container's rotation. The EXIF one only repeats it.
        focal_px, orientation = read_exif(heif)
        pixels = np.atleast_3d(np.array(heif))
        rgb = as_rgb(pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0])
    return Photo(rgb, focal_px, orientation, data)
