"""--topology."""

import json
from pathlib import Path

import pytest

from support.csvjob import application, write_job
from support.programs import replay

TREE = """\
# Three levels, and an island.
SwitchName=leaf1 Nodes=n[1-2]
switchname=leaf2 nodes=n3,\\
    LinkSpeed=100  # continued
SwitchName=leaf3 Nodes="n4.example.org"
Include spines.conf
SwitchName=island Nodes=n9
"""
SPINES = """\
SwitchName=spine1 Switches=leaf[1-2]
SwitchName=spine2 Switches=leaf3
SwitchName=top Switches=spine[1-2]
"""


def summarise(nodes, text=TREE, status=0):
    Path("etc").mkdir()
    Path("etc/topology.conf").write_text(text, newline="\r\n")
    Path("etc/spines.conf").write_text(SPINES)
    job = write_job("in", [], [application(0, 100, node) for node in nodes])
    return replay(job, "--json", "--topology", "etc/topology.conf", status=status)


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        (["n1"], {"switches": 1, "switch_names": "leaf1", "diameter_hops": 0}),
        (["n1", "n2"], {"switches": 1, "switch_names": "leaf1", "diameter_hops": 2}),
        (["n1", "n2", "n3"], {"switches": 2, "switch_names": "leaf[1-2]", "diameter_hops": 4}),
        (
            ["n2", "n4", "x1"],
            {"switches": 2, "switch_names": "leaf[1,3]", "diameter_hops": 6, "unknown_nodes": 1},
        ),
        (["n1", "n9"], {"switches": 2, "switch_names": "island,leaf1"}),
    ],
)
def test_switches_and_hops(nodes, expected):
    (row,) = json.loads(summarise(nodes).stdout)
    assert {
        key.removeprefix("topology_"): v for key, v in row.items() if key.startswith("topology_")
    } == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nSwitchName=s Nodes=n[1-\n", "topology.conf, line 2: host list 'n[1-'"),
        ("Nodes=n1\n", "line 1: Nodes= needs a SwitchName="),
        ("SwitchName=s Node=n1\n", "the key Node is none of"),
        ("SwitchName= Nodes=n1\n", "SwitchName= has no value"),
        ("Include topology.conf\n", "nests deeper"),
        ("# nothing\n", "names no nodes"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(text, message):
    assert message in summarise(["n1"], text, status=1).stderr


PRINTED_TREE = """\
SwitchName=a Level=0 LinkSpeed=1 Nodes=n[1-2]
SwitchName=b Level=0 LinkSpeed=1 Nodes=n3
SwitchName=root Level=1 LinkSpeed=1 Nodes=n[1-3] Switches=a,b
"""
BLOCKS = "BlockName=a Nodes=n[1-2]\nBlockName=b Nodes=n3\nBlockSizes=2,4\n"
PRINTED_BLOCKS = """\
BlockName=a BlockIndex=0 Nodes=n[1-2] BlockSize=2
BlockName=b BlockIndex=1 Nodes=n3 BlockSize=2
AggregatedBlock=a,b BlockIndex=2 Nodes=n[1-3] BlockSize=4
"""
YAML = """\
# Three topologies.
- topology: none
  flat: true
- topology: racks
  block:
    block_sizes: [2, 4]
    blocks:
      - {block: a, nodes: "n[1-2]"}
      - {block: b, nodes: n3}
- topology: network
  cluster_default: true
  tree:
    switches:
      - switch: root
        children: a,b
      - switch: a
        nodes: n[1-2]  # a comment
      - nodes: 'n3'
        switch: b
"""


@pytest.mark.parametrize(
    ("text", "hops"),
    [
        (PRINTED_TREE, 4),
        (YAML, 4),
        (BLOCKS, None),
        (PRINTED_BLOCKS, None),
        (YAML.replace("default: true", "default: false"), None),
    ],
)
def test_slurms_other_forms(text, hops):
    result = summarise(["n1", "n3"], text)
    (row,) = json.loads(result.stdout)
    assert (row["topology_switch_names"], row.get("topology_diameter_hops")) == ("a,b", hops)
    assert "warning" not in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (YAML.replace("'n3'", "'n3"), "this is not valid YAML"),
        (YAML.replace("switch: a", "name: a"), "topology.conf, line 16: this entry has no key switch"),
        ("[" * 1_000_000, "nests deeper than 16"),
        ("- topology: none\n  flat: true\n", "names no nodes"),
    ],
    ids=["syntax", "name", "depth", "flat"],
)
def test_bad_yaml_is_refused(text, message):
    assert message in summarise(["n1"], text, status=1).stderr
