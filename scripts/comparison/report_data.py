"""Takes the data out of an HTML page, and unpacks a report's frames as web/report/unpack.js does."""

import base64
import json
import re
import zlib
from collections.abc import Iterator
from itertools import accumulate, chain, islice
from typing import Any

PAGE_DATA = re.compile(rb'(?<=<script type="application/json" id="page-data">).*?(?=</script>)', re.DOTALL)
LEAST_EXPONENT = -37


def integers_of(pack: str) -> Iterator[int]:
    number = shift = 0
    for byte in zlib.decompress(base64.b64decode(pack)):
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield (number >> 1) ^ -(number & 1)
            number = shift = 0


def value_of(code: int, digits: int) -> float | None:
    if code in (0, 1):
        return 0.0 if code else None
    least = 10 ** (digits - 1)
    decade, rank = divmod(abs(code) - 2, 9 * least)
    return float(f"{'-' if code < 0 else ''}{least + rank}e{LEAST_EXPONENT + decade - digits + 1}")


def read_samples(integers: Iterator[int], metrics: list[str], digits: int) -> list[Any]:
    lanes = []
    while (track := next(integers)) >= 0:
        lane: dict[str, Any] = {"track": track, "step": next(integers), "length_ms": [], "gap_ms": []}
        while (length := next(integers)) > 0:
            lane["length_ms"].append(length)
            lane["gap_ms"].append(next(integers))
        for metric in metrics:
            codes = accumulate(islice(integers, len(lane["length_ms"])))
            lane.setdefault(metric, []).append([value_of(code, digits) for code in codes])
        lanes.append(lane)
    return lanes


def read_bins(integers: Iterator[int], metrics: list[str], columns: int, digits: int) -> dict[str, Any]:
    bins: dict[str, Any] = {}
    for metric in metrics:
        bands = next(integers)
        channel: dict[str, Any] = {
            "tracks": list(islice(integers, 2 * bands)),
            "mean": [],
            "min": [],
            "max": [],
        }
        for mean in list(accumulate(islice(integers, bands * columns))):
            channel["mean"].append(value_of(mean, digits))
            channel["min"].append(value_of(mean - next(integers), digits))
            channel["max"].append(value_of(mean + next(integers), digits))
        bins.setdefault(metric, []).append(channel)
    return bins


def unpack_frame(frame: dict[str, Any]) -> None:
    """Replaces the frame's pack by the `values` of each layer and the roofline's `points`."""
    integers = integers_of(frame.pop("pack"))
    metrics = [channel["metric"] for channel in frame["channels"]]
    for layer in frame["layers"]:
        if layer["use"] == "samples":
            layer["values"] = read_samples(integers, metrics, layer["digits"])
        else:
            layer["values"] = read_bins(integers, metrics, layer["columns"], layer["digits"])
        # Pages from before the counts of rows have the outlier limit under another name.
        if layer["use"] == "bands" and "outlier_limit" in frame["channels"][0]:
            for channel in chain.from_iterable(layer["values"].values()):
                channel["rows"] = list(accumulate(islice(integers, len(channel["mean"]))))
    frame["points"] = [
        {
            **{key: next(integers) for key in ("track", "step", "time_ms")},
            **{key: value_of(next(integers), frame["point_digits"]) for key in ("gflops", "gbs")},
        }
        for _ in range(next(integers))
    ]


def split_page(html: bytes) -> tuple[Any, bytes]:
    """A page's data with its frames still packed, and the page without it."""
    found = PAGE_DATA.search(html)
    return (json.loads(found[0]), html[: found.start()] + html[found.end() :]) if found else (None, html)


def unpack_differing_frames(old: Any, new: Any) -> None:
    """Unpacking is slow, so frames with equal packs stay as they are."""
    frames = [data.get("frames") or [] if isinstance(data, dict) else [] for data in (old, new)]
    for old_frame, new_frame in zip(*frames, strict=False):
        if old_frame["pack"] != new_frame["pack"]:
            unpack_frame(old_frame)
            unpack_frame(new_frame)
