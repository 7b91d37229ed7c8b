"""A reader and a plain writer of timelines, written from docs/format.md and sharing nothing with earviz."""

import struct
import subprocess
from dataclasses import dataclass, field

MAGIC = b"\x89EVZ"
LOOP, APPLICATION, EVENT, CONTEXT = 1, 2, 3, 4
MASK = 2**64 - 1


def _crc_of_byte(crc):
    for _ in range(8):
        crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc


CRC_TABLE = [_crc_of_byte(byte) for byte in range(256)]


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ CRC_TABLE[(crc ^ byte) & 255]
    return crc ^ 0xFFFFFFFF


def key(metric_id, device=0):
    return 16 * metric_id + device


@dataclass
class Block:
    """Each record is a time in milliseconds and a dictionary from keys, or names, to values."""

    records: list
    kind: int = LOOP
    writer: int = 1
    sequence: int = 0
    job: int = 7
    step: int = 0
    app: int = 100
    node: str = "n1"
    version: int = 1
    size: int = field(default=0, compare=False)


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def encode_column(values):
    """Offsets from 0 that lie wholly in the high parts: the simplest coding that the format allows."""
    if isinstance(values[0], str):
        return b"\x04" + values[0].encode() + b"\0"
    real = isinstance(values[0], float)
    numbers = [struct.unpack("<Q", struct.pack("<d", v))[0] if real else v & MASK for v in values]
    high = b"".join(map(varint, numbers))
    return (b"\x0b" + bytes(8) if real else b"\x08\0") + b"\x01\0" + struct.pack("<H", len(high)) + high


def encode(block):
    times = [time for time, _ in block.records]
    keys = sorted(block.records[0][1])
    main = encode_column([b - a for a, b in zip([min(times), *times], times, strict=False)])
    main += b"".join(encode_column([values[k] for _, values in block.records]) for k in keys)
    fields = (block.sequence, block.job, block.step, block.app, min(times), max(times) - min(times))
    flags = 2 * (times == sorted(times))
    rest = struct.pack(
        "<4I2BHQ", crc32c(main), len(main), len(main), 0, block.kind, flags, len(times), block.writer
    )
    rest += b"".join(map(varint, fields)) + bytes([len(block.node.encode())]) + block.node.encode()
    rest += varint(len(keys)) + b"".join(
        varint(4 * (b - a - 1) + 1) for a, b in zip([-1, *keys], keys, strict=False)
    )
    start = MAGIC + struct.pack("<HH", block.version, 12 + len(rest))
    return start + struct.pack("<I", crc32c(start + rest)) + rest + main


class Bytes:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        assert self.at <= len(self.data)
        return self.data[self.at - size : self.at]

    def fixed(self, size):
        return int.from_bytes(self.take(size), "little")

    def varint(self):
        byte = self.fixed(1)
        return byte if byte < 128 else byte - 128 + (self.varint() << 7)


def unzigzag(code):
    return code >> 1 ^ -(code & 1)


def decode_integers(main, noise, mode, base, count):
    if mode == 0:
        return [base & MASK] * count
    scale, bits = main.varint(), main.fixed(1)
    high = Bytes(main.take(main.fixed(2)))
    low = noise.fixed((count * bits + 7) // 8)
    numbers = []
    for i in range(count):
        residual = (high.varint() << bits if high.data else 0) + (low >> i * bits & (1 << bits) - 1)
        if mode == 2:
            base += scale * unzigzag(residual)
        numbers.append((base if mode == 2 else base + scale * residual) & MASK)
    return numbers


def decode_column(main, noise, rows):
    """The values, with None where a record has none. Integers come out signed."""
    first = main.fixed(1)
    form, mode = first & 7, first >> 3 & 3
    decimals = main.fixed(1) if form == 1 else 0
    bitmap = main.fixed((rows + 7) // 8) if first & 32 else (1 << rows) - 1
    if form == 4:
        values = [main.take(main.data.index(0, main.at) + 1 - main.at)[:-1].decode()] * rows
    else:
        base = main.fixed(8) if form == 3 else unzigzag(main.varint())
        raw = [struct.pack("<Q", n) for n in decode_integers(main, noise, mode, base, bitmap.bit_count())]
        values = [struct.unpack_from("<" + "qqfd"[form], bits)[0] for bits in raw]
        values = [float(n) / 10.0**decimals for n in values] if form == 1 else values
    remaining = iter(values)
    return [next(remaining) if bitmap >> row & 1 else None for row in range(rows)]


def decode_block(file):
    start = file.take(12)
    magic, version, header_size, header_crc = struct.unpack("<4sHHI", start)
    header = Bytes(file.take(header_size - 12))
    assert (magic, version, header_crc) == (MAGIC, 1, crc32c(start[:8] + header.data))
    crc, packed, plain, noise_size, kind, flags, count, writer = struct.unpack("<4I2BHQ", header.take(28))
    sequence, job, step, app, time, _ = (header.varint() for _ in range(6))
    node = header.take(header.fixed(1)).decode()
    main, noise = file.take(packed), Bytes(file.take(noise_size))
    assert crc == crc32c(main + noise.data)
    if flags & 1:
        main = subprocess.run(["zstd", "-dc"], input=main, capture_output=True, check=True).stdout
    assert len(main) == plain
    main = Bytes(main)
    records = [(time := time + distance, {}) for distance in decode_column(main, noise, count)]
    column = -1
    for _ in range(header.varint()):
        skip, content = divmod(header.varint(), 4)
        column += skip + 1
        name = header.take(header.fixed(1)).decode() if column >= 16000 else column
        for (_, values), value in zip(
            records, decode_column(main, noise, count) if content else [0] * count, strict=True
        ):
            if value is not None:
                values[name] = value
    assert (main.at, noise.at) == (plain, noise_size)
    return Block(
        records, kind, writer, sequence, job, step, app, node, size=header_size + packed + noise_size
    )


def decode(data):
    """The blocks of an undamaged timeline."""
    file = Bytes(data)
    blocks = []
    while file.at < len(data):
        blocks.append(decode_block(file))
    return blocks
