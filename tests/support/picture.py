"""Reads a heatmap back as a person would: finds its frames, and looks colours up in its colour bar."""

import re
import subprocess

from PIL import Image

from support.programs import require_program

FRAME = (0x59, 0x59, 0x59)
HATCHING = {(0xC8, 0xC8, 0xC8), (0xF6, 0xF6, 0xF6)}
OFF_SCALE = {(0xE8, 0x38, 0x0D): "above", (0xC9, 0xA7, 0xF5): "below"}
STRIP_RANGE = (0x9D, 0xBD, 0xDC)


def find_frames(image, least_width, most_width):
    """The insides of the grey frames of such a width, as (left, top, right, bottom), in reading order."""
    pixels, open_frames, frames = image.tobytes(), {}, []
    edge = re.compile(re.escape(bytes(FRAME)) * least_width + b"\x59*")
    for run in edge.finditer(pixels):
        y, x = divmod((run.start() + 2) // 3, image.width)
        right = x + len(run.group()) // 3
        if right - x > most_width:
            continue
        # A tick may lengthen an edge, so the sides say where the frame is.
        key = next((left for left in open_frames if x <= left < right), None)
        if key is not None:
            top, end = open_frames.pop(key)
            frames.append((key + 1, top + 1, end, y))
            continue
        sides = [at for at in range(x, right) if image.getpixel((at, y + 3)) == FRAME]
        if len(sides) >= 2 and sides[-1] - sides[0] >= least_width - 1:
            open_frames[sides[0]] = (y, sides[-1])
    return sorted(frames, key=lambda frame: (frame[1], frame[0]))


class Heatmap:
    """One panel of a PNG. Places are shares of its width, and rows out of `rows`."""

    def __init__(self, path, rows=1, panel=0):
        self.image = Image.open(path).convert("RGB")
        self.rows = rows
        self.left, self.top, self.right, self.bottom = find_frames(self.image, 700, 2000)[panel]
        x = self.right + 34
        column = [self.image.getpixel((x, y)) for y in range(self.bottom + 1)]
        edges = [y for y, colour in enumerate(column) if colour == FRAME]
        self.bar = column[edges[-1] - 1 : edges[-2] : -1]

    def colour(self, share, row=0):
        y = self.top + (row + 0.5) * (self.bottom - self.top) / self.rows
        return self.image.getpixel((self.left + int(share * (self.right - self.left)), int(y)))

    def read(self, share, row=0, low=0, high=1):
        """The value on a bar that runs from low to high; or None for no data, "above" or "below"."""
        colour = self.colour(share, row)
        if colour in HATCHING or colour in OFF_SCALE:
            return OFF_SCALE.get(colour)
        distances = [sum(abs(a - b) for a, b in zip(colour, shade, strict=True)) for shade in self.bar]
        assert min(distances) <= 6, f"{colour} is not in the colour bar"
        places = [at for at, distance in enumerate(distances) if distance == min(distances)]
        return low + (high - low) * (sum(places) / len(places) + 0.5) / len(self.bar)

    def strip_heights(self):
        """How many pixels the strip's range fills in each column."""
        strip = self.image.crop((self.left, self.top - 150, self.right, self.top - 1))
        filled = [colour == STRIP_RANGE for colour in strip.getdata()]
        return [sum(filled[x :: strip.width]) for x in range(strip.width)]


def pdf_text(path):
    """The text of a PDF, with single blanks between its words, in the order in which it was drawn."""
    command = [require_program("pdftotext"), "-raw", path, "-"]
    return " ".join(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
