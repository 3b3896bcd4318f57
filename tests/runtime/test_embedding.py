"""What a host program is promised."""

import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules

import numpy as np
import pytest
from numba.extending import is_jitted

import rulermark_geometry
from rulermark.drawings import Drawing
from rulermark.photo import load_photo
from rulermark.report import report
from rulermark_export.render.suites import shoot

ROOT = Path(__file__).parents[2]


def python(script, *before):
    command = [*before, sys.executable, "-c", script]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_threads_that_share_a_reader_get_the_answers_of_one(reader, assets):
    suites = ("tapes", "tapes", "families", "no-ruler")
    photos = [shoot(suite, n, assets, 3, (800, 600)).jpeg() for n, suite in enumerate(suites)]

    def answer(number):
        reading = reader.read(photos[number % 4], tick_mm=2 if number % 8 == 1 else None)
        return report("", reading, Drawing())

    alone = [answer(number) for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answer, range(32))) == alone * 4
    assert alone[0]["px_per_mm"]
    assert alone[1] != alone[5]


def test_every_kernel_is_free_of_the_gil():
    names = [module.name for module in iter_modules(rulermark_geometry.__path__)]
    things = (v for n in names for v in vars(import_module(f"rulermark_geometry.{n}")).values())
    kernels = [thing for thing in things if is_jitted(thing)]
    assert kernels
    assert all(kernel.targetoptions["nogil"] for kernel in kernels)


@pytest.mark.parametrize("part", ["decode", "read"])
def test_another_thread_runs_during_the_heavy_parts(reader, tape, part):
    """With switching turned off, the host's thread runs only if the GIL is given up."""
    data, photo = tape.jpeg(), load_photo(tape.scene.image)
    work = {"decode": lambda: load_photo(data), "read": lambda: reader.read(photo)}[part]
    work()
    go, ran = threading.Event(), threading.Event()
    host = threading.Thread(target=lambda: go.wait() and ran.set())
    interval_s = sys.getswitchinterval()
    host.start()
    sys.setswitchinterval(1000)
    try:
        go.set()
        assert any(work() and ran.is_set() for _ in range(50))
    finally:
        sys.setswitchinterval(interval_s)
        host.join()


HOST = """
import gc, json, locale, logging, os, random, signal, sys, threading, warnings
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import cv2, numba, numpy, onnxruntime, psutil, shapely, threadpoolctl
from PIL import Image, ImageFile

def state():
    return {
        "environment": dict(os.environ), "folder": os.getcwd(), "path": sys.path[:],
        "hooks": (sys.excepthook, sys.stdout, sys.stderr, warnings.showwarning),
        "limits": (sys.getrecursionlimit(), sys.getswitchinterval(), gc.get_threshold()),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "locale": locale.setlocale(locale.LC_ALL), "warnings": warnings.filters[:],
        "logging": (logging.root.level, logging.root.handlers[:]),
        "random": (random.getstate(), repr(numpy.random.get_state())),
        "numpy": (numpy.geterr(), numpy.get_printoptions()),
        "opencv": (cv2.getNumThreads(), cv2.utils.logging.getLogLevel()),
        "blas": [pool["num_threads"] for pool in pools.info()],
        "numba": (numba.config.CACHE_DIR, numba.config.NUMBA_NUM_THREADS),
        "pillow": (Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES),
        "threads": threading.enumerate(),
    }

numba.njit(lambda: 0)()  # what Numba does as it starts is not ours
pools = threadpoolctl.ThreadpoolController()
before, threads = state(), psutil.Process().num_threads
from rulermark import InputError, Reader
counts = [threads()]
one = Reader(threads=1)
counts.append(threads())
three = Reader(threads=3)
counts.append(threads())
one.read("examples/tape.jpg").calibration.measure([(400, 300), (520, 340), (450, 420)])
one.read(numpy.zeros((300, 400, 3), numpy.uint8))
try:
    one.read(open("examples/tape.jpg", "rb").read(9000))
except InputError:
    changed = [name for name, value in state().items() if value != before[name]]
    print(json.dumps([changed, counts[1] - counts[0], counts[2] > counts[1]]))
"""


def test_the_host_is_left_as_it_was_and_nothing_is_printed():
    changed, threads_for_one, more_for_three = json.loads(python(HOST))
    assert (changed, threads_for_one, more_for_three) == ([], 0, True)


def test_a_lesion_mask_from_another_model():
    example = (ROOT / "examples" / "lesion_mask.py").read_text("utf-8")
    command = next(line for line in example.splitlines() if line.startswith("python "))
    said = subprocess.check_output([sys.executable, *command.split()[1:]], cwd=ROOT, text=True)
    assert float(said.split()[1]) == pytest.approx(146.0, rel=0.1)


USER = """
import runpy, time
viewer = runpy.run_path("examples/desktop_viewer.py")["Viewer"]()
viewer.open("README.md")
viewer.open("examples/tape.jpg")
turns = 0
while viewer.status["text"].startswith("Reading"):
    viewer.update()
    turns += 1
    time.sleep(0.005)
viewer.update()
for event, x_px in (("<Button-1>", 400), ("<B1-Motion>", 640)):
    viewer.canvas.event_generate(event, x=round(x_px * viewer.zoom), y=round(512 * viewer.zoom))
print(turns, viewer.status["text"])
"""


@pytest.mark.skipif(not find_spec("_tkinter"), reason="this Python has no Tk")
@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="xvfb-run is not on PATH")
def test_the_desktop_viewer_stays_alive_and_measures(reader):
    turns, length_mm, *_ = python(USER, "xvfb-run", "-a").split()
    calibration = reader.read(ROOT / "examples" / "tape.jpg").calibration
    assert int(turns) > 1
    assert np.isclose(
        float(length_mm), calibration.length([(400, 512), (640, 512)]).value, atol=0.1
    )
