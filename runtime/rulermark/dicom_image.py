"""A rectified picture as DICOM Secondary Capture. Needs the `dicom` extra.

Of the classes for photographs, only this one can say that its pixel spacing is calibrated.
"""

import io
from typing import Any

import highdicom
import pydicom
from pydicom import Dataset
from pydicom.sr.codedict import codes

from .errors import InputError
from .files import starts_as_dicom
from .flatten import Rectified
from .folders import CONVERTER
from .release import code_version

_SERIES_NUMBER = 900  # after those that a camera makes
_ANATOMY = ("BodyPartExamined", "AnatomicRegionSequence", "Laterality", "ImageLaterality")
_FROM_SOURCE = (
    *_ANATOMY,
    *("AcquisitionDate", "AcquisitionTime", "AcquisitionDateTime"),
    *("BurnedInAnnotation", "RecognizableVisualFeatures"),
    *("LossyImageCompression", "LossyImageCompressionRatio", "LossyImageCompressionMethod"),
)


def new_instance(series_offset: int) -> dict[str, Any]:
    """What highdicom asks of any new object. The UIDs are random, and tell nothing of this PC."""
    return {
        "series_instance_uid": pydicom.uid.generate_uid(None),
        "series_number": _SERIES_NUMBER + series_offset,
        "sop_instance_uid": pydicom.uid.generate_uid(None),
        "instance_number": 1,
        "manufacturer": "rulermark",
        "manufacturer_model_name": CONVERTER,
        "software_versions": code_version(),
        "specific_character_set": "ISO_IR 192",
    }


def encode(dataset: Dataset) -> bytes:
    dataset.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


def _inherit(image: highdicom.sc.SCImage, source: Dataset) -> None:
    if not source.get("SOPInstanceUID"):
        raise InputError("it has no SOPInstanceUID, so no DICOM file can refer to it")
    source.StudyInstanceUID = source.get("StudyInstanceUID") or image.StudyInstanceUID
    source.decode()  # its text may be in any character set, and ours is UTF-8
    source.remove_private_tags()
    image.copy_patient_and_study_information(source)
    for keyword in _FROM_SOURCE:
        if keyword in source:
            image[keyword] = source[keyword]
    if "Laterality" not in source and any(keyword in source for keyword in _ANATOMY):
        del image.Laterality  # it may be empty only when the part of the body is unknown
    reference = Dataset()
    reference.ReferencedSOPClassUID = source.SOPClassUID
    reference.ReferencedSOPInstanceUID = source.SOPInstanceUID
    reference.SpatialLocationsPreserved = "NO"
    purpose = codes.DCM.SourceImageForImageProcessingOperation
    reference.PurposeOfReferenceCodeSequence = [highdicom.sr.CodedConcept.from_code(purpose)]
    image.SourceImageSequence = [reference]


def secondary_capture(
    flat: Rectified, note: str, source: bytes, patient_id: str = "", patient_name: str = ""
) -> Dataset:
    """In the patient's study if `source`, the photo's file, is DICOM; else in a new study."""
    if starts_as_dicom(source) and (patient_id or patient_name):
        raise InputError("a DICOM photo keeps its own patient: leave out the --patient options")
    for text in (patient_id, patient_name):
        if len(text.encode(errors="replace")) > 64 or "\\" in text or not text.isprintable():
            raise InputError(f"DICOM takes up to 64 bytes of plain text, no backslash: {text!r}")
    image = highdicom.sc.SCImage(
        flat.rgb,
        photometric_interpretation="RGB",
        bits_allocated=8,
        coordinate_system="PATIENT",
        patient_orientation=("L", "F"),
        study_instance_uid=pydicom.uid.generate_uid(None),
        patient_id=patient_id,
        patient_name=patient_name or None,
        pixel_spacing=(1 / flat.px_per_mm, 1 / flat.px_per_mm),
        series_description="Photo, true to scale",
        **new_instance(0),
    )
    # highdicom insists on an orientation, but a photo does not tell it, nor the side of the body.
    image.add_new("PatientOrientation", "CS", None)
    image.add_new("Laterality", "CS", None)
    image.ConversionType = "WSD"
    image.DerivationDescription = note
    image.PixelSpacingCalibrationType = "FIDUCIAL"
    image.PixelSpacingCalibrationDescription = "By the ruler in the photo; holds in its plane only"
    if starts_as_dicom(source):
        _inherit(image, pydicom.dcmread(io.BytesIO(source), stop_before_pixels=True))
    elif source.startswith(b"\xff\xd8"):
        image.LossyImageCompression, image.LossyImageCompressionMethod = "01", "ISO_10918_1"
    return image
