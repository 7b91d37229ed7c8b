"""earviz.so finds out which EAR calls it, and reads that release's structs."""

from pathlib import Path

import pytest

from support.csvjob import START
from support.host import LAYOUTS, Earl, numbers_by_app
from support.programs import SANITIZED, export

# A few of EAR 6's fields. A file that leaves the others out records these alone.
SMALL_LAYOUT = """\
struct field offset size kind count stride
loop_t * 0 1376 struct 1 0
loop_t id.event 0 8 u64 1 0
loop_t jid 24 8 u64 1 0
loop_t step_id 32 8 u64 1 0
loop_t local_id 40 8 u64 1 0
loop_t node_id 48 256 str 1 0
loop_t total_iterations 304 8 u64 1 0
loop_t signature.DC_power 312 8 f64 1 0
loop_t signature.of_a_later_release 320 8 f64 1 0
application_t * 0 2576 struct 1 0
application_t job.id 0 8 u64 1 0
application_t job.step_id 8 8 u64 1 0
application_t node_id 1178 256 str 1 0
""".replace(" ", "\t")


def run(env=None, prepare=lambda earl: None, **options):
    """Sends three loops, and returns what the plug-in said."""
    with Earl(env=env, **options) as earl:
        prepare(earl)
        earl.init()
        earl.numbered(3)
    return earl.stderr


def assert_refused(said, *words):
    assert said.startswith("earviz: not recording: ") and said.count("\n") == 1
    assert all(word in said for word in words), said
    assert not Path("timelines").exists()


def number(row, name):
    return float(row.get(name) or 0)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_found_by_measuring_and_gives_the_fields_it_has(layout):
    gpus, workflows = "-gpu" in layout, layout >= "v5" and "nowf" not in layout
    fields = {
        "DC_NODE_POWER_W": (0.1 + 0.2, True),
        "DPOPS_512": (2**53, True),
        "PERC_MPI": (12.5, True),
        "WINDOW_SEC": (9.75, True),
        "MIX_COMP": (8_000_000, True),
        "GPU1_MEM_UTIL_PERC": (61, gpus),
        "GPU1_GFLOPS": (1234.5, gpus and workflows),
        "GPU1_MEMTEMP": (70, gpus and workflows and layout >= "v5.1"),
        "TEMP0": (-5, workflows and layout >= "v5.1"),
        "CPU_UTIL": (6400, layout >= "v5.2"),
        "LL_HITRATE": (0.875, layout >= "v6"),
        "SEL_MEM_FREQ_KHZ": (2_400_000, layout >= "v5"),
    }
    values = {"NUM_GPUS": 2, "NUM_SOCKETS": 1, **{name: value for name, (value, _) in fields.items()}}
    with Earl(layout=layout) as earl:
        earl.init()
        earl.loop(second=START, **values)
        earl.application(POLICY="min_time", JOB_DEF_GPU_FREQ=1_410_000, NODEMGR_TIME_SEC=36, **values)
    assert earl.stderr == ""
    assert layout.encode() + b"\0" in Path("timelines/earviz_cn01_1001.evz").read_bytes()
    rows = export("timelines", "--strict")
    for row in (*rows["loops"], *rows["apps"]):
        assert row["APPID"] == ("100" if workflows else "0")
        assert {name: number(row, name) for name in fields} == {n: v * has for n, (v, has) in fields.items()}
        # The host leaves rubbish in the devices past the counts.
        assert number(row, "GPU2_POWER_W") == number(row, "TEMP1") == 0
    assert (len(rows["loops"]), rows["apps"][0]["POLICY"]) == (1, "min_time")
    assert number(rows["apps"][0], "JOB_DEF_GPU_FREQ") == 1_410_000 * (layout >= "v7")
    assert number(rows["apps"][0], "NODEMGR_TIME_SEC") == 36


@pytest.mark.parametrize(
    ("measures", "layout"),
    [
        ((792, 1104, 2304, "5.2"), "v5.2-gpu"),
        ((1064, 1376, 2576, "6.4"), "v6-gpu"),
        ((1064, 1376, 2584, "7.0"), "v7-gpu"),
        ((1064, 1376, 2584, "7.5"), "v7-gpu"),
        ((544, 856, 2064, "7.5"), "v7-nogpu"),
        ((1064, 1376, 2576, ""), "v6-gpu"),
        ((1064, 1376, 2584, ""), "v7-gpu"),
        ((1064, 1376, 0, "7.0"), "v7-gpu"),
    ],
)
def test_ear_6_and_7_are_told_apart_by_the_applications_size_or_the_version(measures, layout):
    assert run(prepare=lambda earl: earl.measures(*measures), layout=layout) == ""
    assert layout.encode() + b"\0" in Path("timelines/earviz_cn01_1001.evz").read_bytes()


def test_dcgm_values_keep_every_digit():
    names = ["gr_engine_active", "sm_active", "sm_occupancy", "tensor_active", "dram_active", "fp64_active"]
    names += ["fp32_active", "fp16_active", "pcie_tx_bytes", "pcie_rx_bytes", "nvlink_tx_bytes"]
    values = {f"GPU{gpu}_{name}": (i + 1) / 3 + gpu for i, name in enumerate(names) for gpu in (0, 1)}
    with Earl() as earl:
        earl.init()
        earl.loop(second=START, WINDOW_SEC=10, NUM_GPUS=2, GPU0_nvlink_rx_bytes=5, **values)
    (row,) = export("timelines")["loops"]
    assert {name: number(row, name) for name in values} == values
    assert number(row, "GPU0_nvlink_rx_bytes") == 0  # the host says that its GPUs cannot measure this


@pytest.mark.parametrize(
    ("profiler", "unit"), [(7, "1048576"), (21, "1"), (1, "")], ids=["GPM", "DCGM", "other"]
)
def test_link_rates_come_with_the_unit_of_their_source(profiler, unit):
    with Earl() as earl:
        earl.profiler(profiler)
        earl.init()
        earl.loop(second=START, WINDOW_SEC=10, NUM_GPUS=1, GPU0_sm_active=1, GPU0_pcie_tx_bytes=300)
        earl.loop(second=START + 10, WINDOW_SEC=10, NUM_GPUS=1)
    rows = export("timelines")["loops"]
    assert [row.get("LINK_UNIT_BYTES", "") for row in rows] == [unit, ""]
    assert number(rows[0], "GPU0_pcie_tx_bytes") == 300


@pytest.mark.parametrize("address", [4096, 1 << 46, 12345])
def test_an_extension_in_another_process_is_not_followed(address):
    with Earl() as earl:
        earl.init()
        earl.loop(second=START, CPI=2, extension=address)
    (row,) = export("timelines")["loops"]
    assert (number(row, "CPI"), number(row, "WINDOW_SEC")) == (2, 0)


def test_an_extension_in_memory_without_access_is_not_followed():
    with Earl() as earl:
        earl.init()
        closed, readable = earl.map_pages()
        for second, address in enumerate([closed, readable - 8, 2**64 - 8]):
            earl.loop(second=START + second, CPI=2, extension=address)
    assert [number(row, "CPI") for row in export("timelines")["loops"]] == [2, 2, 2]


@pytest.mark.parametrize("depth", range(3))
def test_dcgm_pointers_that_lead_nowhere_are_not_followed(depth):
    with Earl() as earl:
        earl.init()
        sets, _ = earl.map_pages()
        for _ in range(depth):
            _, sets = earl.map_pages(*[sets] * 8)
        # In EAR 6, the counts of sets and GPUs are at byte 184 and the sets at 208.
        _, extension = earl.map_pages(*[0] * 23, 2 | 1 << 32, 0, 0, sets)
        earl.loop(second=START, CPI=2, extension=extension)
    assert [number(row, "CPI") for row in export("timelines")["loops"]] == [2]


@pytest.mark.parametrize(
    ("measures", "words"),
    [
        ((1072, 1384, 2584, "6.0"), ["unknown build", "loop 1384"]),
        ((616, 928, 2128, "6.0"), ["unknown build", "version 6.0"]),
        ((1064, 1376, 2576, "7.0"), ["unknown build", "version 7.0"]),
        ((1064, 1376, 2600, "6.0"), ["unknown build", "application 2600"]),
        ((1064, 1376, 2584, "8.0"), ["unknown build", "version 8.0"]),
        ((1064, 1376, 0, ""), ["unknown build", "not stated"]),
        ((0, 0, 0, ""), ["cannot measure"]),
    ],
)
def test_an_unknown_host_gets_advice_and_never_a_guess(measures, words):
    said = run(prepare=lambda earl: earl.measures(*measures))
    assert_refused(said, "EARVIZ_LAYOUT to a file", "Another build's layout would give wrong values", *words)


def test_ear_5_without_workflows_is_taken_for_the_layout_of_4_3():
    assert run(prepare=lambda earl: earl.measures(552, 856, 2056, "5.1"), layout="v4.3-gpu") == ""
    assert numbers_by_app() == {0: [0, 1, 2]}


@pytest.mark.parametrize(
    ("values", "word"),
    [({"node": "cn0"}, "node"), ({"now_ms": (START + 86400) * 1000}, "time"), ({"NUM_GPUS": 9}, "GPUs")],
)
def test_a_first_record_that_contradicts_the_layout_ends_the_recording(values, word):
    with Earl() as earl:
        earl.init()
        earl.loop(second=START, **values)
        earl.loop(second=START, node="cn01")
    assert_refused(earl.stderr, "v6-gpu", word, "EARVIZ_LAYOUT")


@pytest.mark.parametrize("variable", ["EARVIZ_LAYOUT", "SLURM_EARVIZ_LAYOUT"])
def test_a_forced_layout_needs_neither_measures_nor_this_hosts_name(variable):
    assert run({variable: "V6-gpu"}, lambda earl: (earl.measures(0, 0, 0, ""), earl.host_name("other"))) == ""
    assert numbers_by_app() == {100: [0, 1, 2]}


@pytest.mark.parametrize(
    ("forced", "real"), [("v6-gpu", "v7-gpu"), ("v7-gpu", "v6-gpu"), ("v4.3-gpu", "v7-nogpu")]
)
def test_a_forced_layout_of_other_sizes_than_the_hosts_is_refused(forced, real):
    assert_refused(
        run({"EARVIZ_LAYOUT": forced}, layout=real), f"EARVIZ_LAYOUT={forced}", f"recognised as {real}"
    )


def test_a_layout_file_of_other_sizes_than_an_unknown_hosts_is_refused():
    Path("site.tsv").write_text(SMALL_LAYOUT)
    said = run({"EARVIZ_LAYOUT": "site.tsv"}, lambda earl: earl.measures(1072, 1384, 2600, "8.0"))
    assert_refused(said, "site.tsv", "1376", "2576", "1384 and 2600")


@pytest.mark.parametrize(
    ("forced", "real", "node", "gpu_khz"),
    [
        ("v6-gpu", "v7-gpu", "cn01", 0),
        ("v6-gpu", "v7-gpu", "cn01", 1_410_000),
        ("v7-gpu", "v6-gpu", "cn01", 0),
        ("v7-gpu", "v6-gpu", "compute-node-01", 0),
    ],
)
def test_a_wrong_layout_in_a_host_that_cannot_be_measured_makes_no_phantom_node(forced, real, node, gpu_khz):
    if SANITIZED and forced > real:
        pytest.skip("a layout that is larger than the host's struct reads past its end")
    with Earl(env={"EARVIZ_LAYOUT": forced}, layout=real) as earl:
        earl.measures(0, 0, 0, "")
        earl.init()
        earl.lane(node=node)
        earl.numbered(3)
        earl.application(TIME_SEC=3, DC_NODE_POWER_W=100, EARL_ENABLED=1, JOB_DEF_GPU_FREQ=gpu_khz)
    assert f"EARVIZ_LAYOUT is {forced}, but a record does not fit: its node" in earl.stderr
    assert [path.name for path in Path("timelines").iterdir()] == [f"earviz_{node}_1001.evz"]
    assert (numbers_by_app(), export("timelines")["apps"]) == ({100: [0, 1, 2]}, [])


@pytest.mark.parametrize(
    ("values", "word"),
    [
        ({"node": ""}, "node"),
        ({"second": 12}, "time"),
        ({"NUM_GPUS": 9}, "GPUs"),
        ({"NUM_SOCKETS": 5}, "sockets"),
        ({"DC_NODE_POWER_W": 1e-317}, "power"),
    ],
)
def test_an_impossible_first_record_ends_the_recording_under_a_forced_layout_too(values, word):
    with Earl(env={"EARVIZ_LAYOUT": "v6-gpu"}) as earl:
        earl.init()
        earl.loop(**{"second": START, **values})
    assert_refused(earl.stderr, "EARVIZ_LAYOUT is v6-gpu", word)


def test_an_unknown_name_lists_the_layouts():
    assert_refused(run({"EARVIZ_LAYOUT": "v7"}), "v7", *LAYOUTS)


@pytest.mark.parametrize(
    "data",
    [
        SMALL_LAYOUT.encode(),
        SMALL_LAYOUT.replace("\n", "\r\n").encode("utf-8-sig"),
        SMALL_LAYOUT.encode("utf-16"),
        ("Our EAR\n\n" + SMALL_LAYOUT.upper().replace("\t", ", ").replace("\n", "\n\n")).encode(),
        SMALL_LAYOUT.replace("\t", "   ").strip().encode(),
        "\r".join(";".join(f'"{c}"' for c in x.split()[::-1]) for x in SMALL_LAYOUT.splitlines()).encode(),
    ],
    ids=["plain", "windows", "utf-16", "title-commas-capitals", "spaces", "quoted-reversed"],
)
def test_a_layout_file_is_read_however_it_was_saved(data):
    Path("site.tsv").write_bytes(data)
    assert run({"EARVIZ_LAYOUT": "site.tsv"}) == ""
    assert numbers_by_app() == {100: [0, 1, 2]}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("\t312\t", "\t3x2\t", ["line 9", "offset", "3x2"]),
        ("\t312\t", "\t-8\t", ["line 9", "offset"]),
        ("\t312\t", "\t1372\t", ["loop_t", "1380", "1376"]),
        ("312\t8\tf64", "312\t4\tf64", ["line 9", "f64"]),
        ("312\t8\tf64", "312\t8\tdouble", ["line 9", "double"]),
        ("312\t8\tf64", "312\t8\tstr", ["line 9", "signature.DC_power"]),
        ("\tjid\t", "\tjob\t", ["loop_t lacks the field jid"]),
        ("application_t\t*", "other_t\t*", ["size of application_t"]),
        ("offset", "place", ["no line names the columns"]),
        pytest.param("stride\n", "stride" + "\n" * 2**20, ["1 MiB"], id="too-large"),
    ],
)
def test_a_faulty_layout_file_is_refused_with_the_place_and_cause(old, new, words):
    Path("site.tsv").write_text(SMALL_LAYOUT.replace(old, new))
    assert_refused(run({"EARVIZ_LAYOUT": "./site.tsv"}), "site.tsv", *words)


def test_a_missing_layout_file_is_named():
    assert_refused(run({"EARVIZ_LAYOUT": "no/such.tsv"}), "no/such.tsv", "No such file")
