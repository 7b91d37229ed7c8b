"""Small synthetic files about a Lustre file system: TOKIO time series, `lfs df` and `lctl dl -t`."""

from pathlib import Path

import numpy as np

from support.csvjob import START
from support.programs import missing

MISSING = -0.0


def open_hdf5(path, mode="w"):
    try:
        import h5py  # noqa: PLC0415
    except ImportError:
        missing("python3-h5py is not installed")
    return h5py.File(path, mode)


def write_series(path, datasets, start=0, step=10, name="scratch"):
    """A TOKIO file. Each dataset has a row for each time, from `start` seconds after START."""
    with open_hdf5(path) as file:
        file.attrs["version"] = "1"
        for key, rows in datasets.items():
            values = np.array(rows, dtype=float)
            dataset = file.create_dataset(key, data=values, compression="gzip")
            column = f"{name}-OST%04x" if key.startswith("datatargets") else "server%d"
            dataset.attrs["columns"] = np.array([column % i for i in range(values.shape[1])], dtype="S")
            if "timestamps" not in dataset.parent:
                dataset.parent["timestamps"] = START + start + step * np.arange(len(values))
    return path


def lfs_df(used, name="scratch", total=1000, states=None):
    """A file system whose OSTs have so many KiB in use. None is one that does not answer."""
    lines = ["UUID  1K-blocks  Used  Available Use% Mounted on"]
    lines.append(f"{name}-MDT0000_UUID  100  99  1  99% /{name}[MDT:0]")
    for index, kib in enumerate(used):
        if kib is None:
            lines.append(f"OST{index:04x}             : inactive device")
            continue
        figures = f"{total} {kib} {total - kib} {100 * kib // total}%"
        state = (states or {}).get(index, "")
        lines.append(f"{name}-OST{index:04x}_UUID {figures} /{name}[OST:{index}] {state}")
    return "\n".join([*lines, "", f"filesystem_summary: 1 1 0 100% /{name}", "", ""])


def lctl_dl(servers, name="scratch"):
    """A file system whose OSTs are on the servers with those numbers."""
    lines = [
        "  0 UP mgc MGC192.0.2.1@o2ib 1a2b 5",
        f"  1 UP mdc {name}-MDT0000-mdc-ff01 1a2b 5 192.0.2.1@o2ib",
    ]
    for index, server in enumerate(servers):
        lines.append(f"{index + 2:3} UP osc {name}-OST{index:04x}-osc-ff01 1a2b 5 192.0.2.{10 + server}@o2ib")
    return "\n".join([*lines, ""])


def write_log(path, readings):
    """Readings by their seconds after START."""
    Path(path).write_text("".join(f"BEGIN {START + second}\n{text}" for second, text in readings.items()))
    return path
