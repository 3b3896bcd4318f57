"""A window that reads a photo's ruler off the UI thread. Drag on the photo to measure.

python examples/desktop_viewer.py examples/tape.jpg
"""

import sys
import tkinter as tk
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

from PIL import Image, ImageTk

from rulermark import Calibration, InputError, MeasurementError, Reader, Reading, load_photo

VIEW_PX = 900


@cache
def reader() -> Reader:
    return Reader(threads=1)  # leaves a core to the window


def read(path: str) -> tuple[Image.Image, Reading]:
    """On the worker thread: all that is slow, and nothing of the toolkit."""
    photo = load_photo(path)  # upright, so that what is shown and what is measured agree
    picture = Image.fromarray(photo.rgb)
    picture.thumbnail((VIEW_PX, VIEW_PX))
    return picture, reader().read(photo)


class Viewer(tk.Tk):
    def __init__(self) -> None:
        super().__init__()
        self.title("rulermark")
        self.canvas = tk.Canvas(self, highlightthickness=0)
        self.status = tk.Label(self, wraplength=VIEW_PX)
        self.canvas.pack()
        self.status.pack()
        self.canvas.bind("<Button-1>", self.press)
        self.canvas.bind("<B1-Motion>", self.drag)
        self.worker = ThreadPoolExecutor(1)
        self.wanted: Future[tuple[Image.Image, Reading]] | None = None
        self.calibration: Calibration | None = None
        self.start = 0, 0

    def open(self, path: str) -> None:
        self.calibration = None  # one photo's scale must never measure the next
        self.canvas.delete("all")
        self.status["text"] = "Reading the ruler..."
        self.wanted = self.worker.submit(read, path)
        self.show_when_done(self.wanted)

    def show_when_done(self, future: Future[tuple[Image.Image, Reading]]) -> None:
        if future is not self.wanted:  # another photo has been opened since
            return
        if not future.done():
            self.after(20, self.show_when_done, future)
            return
        try:
            picture, reading = future.result()
        except InputError as error:
            self.status["text"] = str(error)
            return
        self.picture, self.calibration = ImageTk.PhotoImage(picture), reading.calibration
        self.zoom = picture.width / reading.size_px[0]
        self.canvas.configure(width=picture.width, height=picture.height)
        self.canvas.create_image(0, 0, image=self.picture, anchor="nw")
        self.status["text"] = reading.message or "Drag to measure."

    def press(self, event: "tk.Event[tk.Canvas]") -> None:
        self.start = event.x, event.y

    def drag(self, event: "tk.Event[tk.Canvas]") -> None:
        if self.calibration is None:
            return
        ends = [self.start, (event.x, event.y)]
        self.canvas.delete("line")
        self.canvas.create_line(ends, fill="yellow", width=2, tags="line")
        try:  # (0, 0) is the centre of the photo's first pixel
            size = self.calibration.length([[(v + 0.5) / self.zoom - 0.5 for v in p] for p in ends])
            self.status["text"] = f"{size.value:.1f} mm ({size.low:.1f} to {size.high:.1f})"
        except MeasurementError as error:
            self.status["text"] = str(error)


if __name__ == "__main__":
    viewer = Viewer()
    viewer.open(sys.argv[1])
    viewer.mainloop()
