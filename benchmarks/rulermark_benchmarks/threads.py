"""Many reads by threads that share one Reader: are the answers the same, and is memory flat?"""

from concurrent.futures import ThreadPoolExecutor

import psutil

from rulermark import Reader, Reading
from rulermark_export.tables import Table

_THREADS = 4
_ROUNDS = 10


def _answer(reading: Reading) -> tuple[object, ...]:
    maps = reading.calibration and reading.calibration.plane.maps.tobytes()
    return reading.status, reading.reason, maps, [r.outline.tobytes() for r in reading.rulers]


def threads_table(photos: list[bytes], reads: int) -> Table:
    reader, process = Reader(threads=1), psutil.Process()
    expected = [_answer(reader.read(photo)) for photo in photos]

    def same(number: int) -> bool:
        return _answer(reader.read(photos[number % len(photos)])) == expected[number % len(photos)]

    identical, memory = 0, {}
    with ThreadPoolExecutor(_THREADS) as pool:
        for part in range(1, _ROUNDS + 1):
            identical += sum(pool.map(same, range(part - 1, reads, _ROUNDS)))
            if part in (1, 5, _ROUNDS):
                memory[f"MB at {100 * part // _ROUNDS} %"] = round(process.memory_info().rss / 1e6)
    return [{"reads": reads, "threads": _THREADS, "identical": identical, **memory}]
