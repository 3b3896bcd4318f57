"""Says what to install when a feature's optional dependencies are missing."""

from importlib.util import find_spec

from .errors import InputError


def require(extra: str, *modules: str) -> None:
    """Raises InputError unless each of these top-level modules is installed. It imports none."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"this needs {' and '.join(missing)}: "
            f'run pip install ".[{extra}]" in rulermark\'s repository'
        )
