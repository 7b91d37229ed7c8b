"""meter.py DIRECTORY NODE:GPUS...: the simulated power meter of every node.

A load connects to DIRECTORY/socket and sends a line `NODE JOB SCENARIO USER GPUS`, where GPUS are the indices
that it was granted. Each further line, `WATTS WATTS_PER_GPU STUCK`, holds until the next or until the load
ends, however it ends. While a load says that the meter is stuck, EAR sees no change, but the log goes on.

DIRECTORY/NODE/ has the files that EAR reads. DIRECTORY/log.tsv gets a row at every change, and is the truth.
"""

import os
import selectors
import socket
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

# Below this, eard would report the package power that it makes up instead of the meter's reading.
IDLE_W = 300
GPU_IDLE_W = 50
FIRST_READING_J = 1_000_000
UPDATE_S = 0.1


@dataclass(eq=False)
class Load:
    node: "Node"
    job: str
    scenario: str
    user: str
    gpus: list[int]
    power_w: float = 0
    gpu_power_w: float = 0
    stuck: bool = False


@dataclass
class Node:
    name: str
    gpus: int
    energy_file: int
    gpu_file: int
    loads: list[Load] = field(default_factory=list)
    energy_j: float = 0
    reading_j: float = FIRST_READING_J

    def gpu_powers_w(self) -> list[float]:
        return [
            GPU_IDLE_W + sum(load.gpu_power_w for load in self.loads if gpu in load.gpus)
            for gpu in range(self.gpus)
        ]

    def power_w(self) -> float:
        return IDLE_W + sum(load.power_w for load in self.loads) + sum(self.gpu_powers_w())

    def advance(self, seconds: float) -> None:
        joules = self.power_w() * seconds
        self.energy_j += joules
        if not any(load.stuck for load in self.loads):
            self.reading_j += joules
        # EAR keeps the file open, so it is overwritten in place.
        os.pwrite(self.energy_file, b"%d J\n" % self.reading_j, 0)

    def show_gpus(self) -> None:
        """Writes a line of watts and percent in use for each GPU."""
        lines = [b"%6d %3d\n" % (watts, 90 * (watts > GPU_IDLE_W)) for watts in self.gpu_powers_w()]
        os.pwrite(self.gpu_file, b"".join(lines), 0)


def create_node(directory: Path, gpus: int) -> Node:
    directory.mkdir()
    (directory / "version").write_text("3\n")
    energy, gpu = (os.open(directory / name, os.O_WRONLY | os.O_CREAT, 0o644) for name in ("energy", "gpus"))
    node = Node(directory.name, gpus, energy, gpu)
    node.advance(0)
    node.show_gpus()
    return node


class Meter:
    def __init__(self, directory: Path, nodes: list[Node]) -> None:
        self.nodes = {node.name: node for node in nodes}
        self.loads: dict[socket.socket, Load] = {}
        self.log = (directory / "log.tsv").open("w", buffering=1)
        print("time\tnode\tenergy_j\tpower_w\tevent\tjob\tscenario\tuser", file=self.log)
        self.listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.listener.bind(str(directory / "socket"))
        self.listener.listen()
        (directory / "socket").chmod(0o666)
        self.selector = selectors.DefaultSelector()
        self.selector.register(self.listener, selectors.EVENT_READ)

    def receive(self, connection: socket.socket) -> None:
        words = connection.recv(1024).decode().split()
        load = self.loads.get(connection)
        if not words or (not load and words[0] not in self.nodes):
            self.selector.unregister(connection)
            connection.close()
            if load:
                self.loads.pop(connection).node.loads.remove(load)
                self.record("end", load)
        elif load:
            load.power_w, load.gpu_power_w, load.stuck = float(words[0]), float(words[1]), words[2] == "1"
            self.record("stuck" if load.stuck else "power", load)
        else:
            node, job, scenario, user, gpus = words
            granted = [int(gpu) for gpu in gpus.split(",") if gpu.isdigit()]
            load = self.loads[connection] = Load(self.nodes[node], job, scenario, user, granted)
            load.node.loads.append(load)
            self.record("start", load)

    def record(self, event: str, load: Load) -> None:
        node = load.node
        node.show_gpus()
        reading = f"{time.time():.3f}", node.name, f"{node.energy_j:.1f}", f"{node.power_w():g}"
        print(*reading, event, load.job, load.scenario, load.user, sep="\t", file=self.log)

    def run(self) -> None:
        before = time.monotonic()
        while True:
            ready = self.selector.select(UPDATE_S)
            now = time.monotonic()
            for node in self.nodes.values():
                node.advance(now - before)
            before = now
            for key, _ in ready:
                if key.fileobj is self.listener:
                    self.selector.register(self.listener.accept()[0], selectors.EVENT_READ)
                elif isinstance(key.fileobj, socket.socket):
                    self.receive(key.fileobj)


def main() -> None:
    directory = Path(sys.argv[1])
    pairs = (argument.split(":") for argument in sys.argv[2:])
    Meter(directory, [create_node(directory / name, int(gpus)) for name, gpus in pairs]).run()


if __name__ == "__main__":
    main()
