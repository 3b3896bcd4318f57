"""The errors that rulermark raises."""


class InputError(ValueError):
    """A photo, profile, region or stored reading cannot be used. The message says why."""


class MeasurementError(ValueError):
    """A length or an area cannot be given for these points."""


class ModelError(RuntimeError):
    """A folder of models is missing, damaged or from another version."""


class DeviceError(ModelError):
    """The device that was asked for is absent, or cannot run the models."""
