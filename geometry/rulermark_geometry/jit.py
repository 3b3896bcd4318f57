"""How every kernel is compiled: on first use, cached on disk, and free of the GIL."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., object])


def kernel(function: F) -> F:
    # A first start waits for the compiler. Loops compile in a fraction of the time that np.sort,
    # np.diff or assigning to a slice takes, so kernels keep to loops.
    # Sums may be reordered, but NaN and infinity keep their meaning.
    fast = {"arcp", "contract", "reassoc"}
    compiled = njit(nogil=True, error_model="numpy", fastmath=fast)(function)
    with suppress(RuntimeError, AttributeError):  # no writable cache folder, or the JIT is off
        compiled.enable_caching()
    return cast(F, compiled)


def cache_folder() -> Path | None:
    """Where compiled kernels are kept. None when no folder is writable."""
    stats = getattr(kernel(cache_folder), "stats", None)  # never compiled: it only names the folder
    return Path(stats.cache_path) if stats and stats.cache_path else None
