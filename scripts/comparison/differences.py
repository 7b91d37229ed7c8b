"""Says how two outputs differ, in the terms of their format. Every line gives the old before the new."""

import gzip
import io
import json
import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from PIL import Image, ImageChops  # type: ignore
from report_data import split_page, unpack_differing_frames

SHOWN_LINES = 3
SHOWN_CHARACTERS = 110
ABSENT = object()


def changed_values(old: Any, new: Any, place: str) -> Iterator[tuple[str, Any, Any]]:
    """Places leave out array indices, so that the values of one key can be counted together."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from changed_values(old.get(key, ABSENT), new.get(key, ABSENT), f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield f"length of {place or 'the array'}", len(old), len(new)
        for old_item, new_item in zip(old, new, strict=False):
            yield from changed_values(old_item, new_item, f"{place}[]")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield place, old, new


def relative_difference(pair: tuple[Any, Any]) -> float:
    """Infinite unless both are numbers."""
    old, new = pair
    if all(type(value) in (int, float) for value in pair):
        return float(abs(new - old) / max(abs(old), abs(new)))
    return float("inf")


def value_differences(old: Any, new: Any) -> Iterator[str]:
    pairs_by_place = defaultdict(list)
    for place, old_value, new_value in changed_values(old, new, ""):
        pairs_by_place[place].append((old_value, new_value))
    for place, pairs in pairs_by_place.items():
        worst = max(pairs, key=relative_difference)
        size = relative_difference(worst)
        texts = ["absent" if value is ABSENT else json.dumps(value, ensure_ascii=False) for value in worst]
        relative = f", by up to {size:.2g} relative" if size < float("inf") else ""
        yield f"{place}: {len(pairs)} changed{relative}: {' -> '.join(excerpts(*texts))}"


def excerpts(old: str, new: str) -> tuple[str, str]:
    """The parts of two long texts around their first difference."""
    start = max(0, len(os.path.commonprefix([old, new])) - SHOWN_CHARACTERS // 2)
    mark = "..." if start else ""
    return mark + old[start : start + SHOWN_CHARACTERS], mark + new[start : start + SHOWN_CHARACTERS]


def text_differences(old: bytes, new: bytes) -> Iterator[str]:
    old_lines, new_lines = (text.decode(errors="backslashreplace").split("\n") for text in (old, new))
    pairs = enumerate(zip_longest(old_lines, new_lines, fillvalue="(no such line)"), 1)
    changed = [(number, pair) for number, pair in pairs if pair[0] != pair[1]]
    text = f"{len(changed)} lines differ; the texts have {len(old_lines)} and {len(new_lines)}"
    for number, pair in changed[:SHOWN_LINES]:
        old_part, new_part = excerpts(*pair)
        text += f"\n    {number}- {old_part}\n    {number}+ {new_part}"
    if changed:
        yield text


def json_differences(old: bytes, new: bytes) -> Iterator[str]:
    return value_differences(json.loads(old), json.loads(new))


def page_differences(old: bytes, new: bytes) -> Iterator[str]:
    (old_data, old_code), (new_data, new_code) = split_page(old), split_page(new)
    unpack_differing_frames(old_data, new_data)
    yield from (f"data {line}" for line in value_differences(old_data, new_data))
    yield from (f"page code: {line}" for line in text_differences(old_code, new_code))


def pixel_differences(old: bytes, new: bytes) -> Iterator[str]:
    old_image, new_image = (Image.open(io.BytesIO(png)).convert("RGBA") for png in (old, new))
    if old_image.size != new_image.size:
        yield f"size: {old_image.size} -> {new_image.size}"
        return
    largest, *channels = ImageChops.difference(old_image, new_image).split()
    for channel in channels:
        largest = ImageChops.lighter(largest, channel)
    total = largest.width * largest.height
    if count := total - largest.histogram()[0]:
        yield (
            f"{count} of {total} pixels differ, by up to {largest.getextrema()[1]} of 255 in a colour,"
            f" within (left, top, right, bottom) {largest.getbbox()}"
        )


def gzip_differences(old: bytes, new: bytes) -> Iterator[str]:
    return text_differences(gzip.decompress(old), gzip.decompress(new))


def byte_differences(old: bytes, new: bytes) -> Iterator[str]:
    yield f"differs from byte {len(os.path.commonprefix([old, new]))}; sizes {len(old)} -> {len(new)}"


FORMATS: dict[str, Callable[[bytes, bytes], Iterator[str]]] = {
    ".json": json_differences,
    ".html": page_differences,
    ".png": pixel_differences,
    ".gz": gzip_differences,
    ".evz": byte_differences,
}


def file_differences(name: Path, old: bytes, new: bytes) -> list[str]:
    """Empty only if the bytes are equal."""
    if old == new:
        return []
    is_json = name.name == "stdout" and old.startswith((b"[", b"{"))
    compare = json_differences if is_json else FORMATS.get(name.suffix, text_differences)
    try:
        lines = list(compare(old, new))
    except (ValueError, KeyError, OSError, EOFError, RuntimeError, StopIteration, zlib.error) as error:
        return [f"cannot be read ({error!r}), and {next(byte_differences(old, new))}"]
    return lines or [f"same content in other bytes: {next(byte_differences(old, new))}"]


def directory_differences(old: Path, new: Path) -> Iterator[str]:
    old_names, new_names = (
        {path.relative_to(directory) for path in directory.rglob("*") if path.is_file()}
        for directory in (old, new)
    )
    for name in sorted(old_names | new_names):
        if name in old_names and name in new_names:
            lines = file_differences(name, (old / name).read_bytes(), (new / name).read_bytes())
        else:
            lines = ["no longer written" if name in old_names else "newly written"]
        yield from (f"{name}: {line}" for line in lines)
