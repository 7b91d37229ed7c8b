"""The site's nodes, and the files that configure EAR and Slurm for them."""

import os
import subprocess

from namespaces import EAR, LOCAL, LOGIN_ADDRESS, SHARED, Node

from support import slurm

ETC = SHARED / "etc"

# The pools of nodes, by the letters that their names start with: nodes, GPUs in each, and whether eard runs.
# Once its meter has stood still, eard 6.3 reports the tag's highest power for good, so that has its own node.
POOLS = {"cn": (11, 0, True), "gn": (3, 4, True), "sn": (1, 0, True), "xn": (1, 0, False)}

# The passwords guard nothing: the server is reached only from within the site's network namespace.
EAR_CONF = """\
DBIp=127.0.0.1
DBPort=3306
DBDatabase=EAR
DBMaxConnections=20
DBUser=ear_daemon
DBPassw=synthetic-writer
DBCommandsUser=ear_commands
DBCommandsPassw=synthetic-reader
DBReportNodeDetail=1
DBReportSigDetail=1
DBReportLoops=1

NodeDaemonPort=50000
NodeDaemonPowermonFreq=10
NodeDaemonMinPstate=0
NodeDaemonTurbo=0
NodeDaemonForceFrequencies=0
NodeDaemonVerbose=1
NodeUseDB=1
NodeUseEARDBD=1
EARDReportPlugins=eardbd.so:{shared}/earviz/lib/earviz.so

DBDaemonPortTCP=50002
DBDaemonPortSecTCP=50003
DBDaemonSyncPort=50004
DBDaemonAggregationTime=60
DBDaemonInsertionTime=5
DBDaemonMemorySize=30
DBDaemonUseLog=0
EARDBDReportPlugins=mysql.so

EARLReportPlugins=eard.so
MinTimePerformanceAccuracy=10000000
LibraryPeriod=10
DynAISLevels=10
DynAISWindowSize=200
DynaisTimeout=15
CheckEARModeEvery=1000
CoefficientsDir={shared}/no-coefficients

TmpDir={local}
EtcDir={etc}
InstDir={ear}
AdminUsers=root

Tag=sim default=yes max_avx512=2.2 max_avx2=2.6 max_power=5000 min_power=10 error_power=5000 \
coeffs=coeffs.default powercap=0 energy_plugin=energy_cray_pm.so
DefaultPowerPolicy=monitoring
Policy=monitoring Settings=0 DefaultPstate=0 Privileged=0
{islands}
"""


def site_nodes(with_gpus):
    nodes = []
    for pool, (count, gpus, eard) in POOLS.items():
        for number in range(1, count + 1) if with_gpus or not gpus else ():
            nodes.append(Node(f"{pool}{number:02}", f"10.0.0.{10 + len(nodes)}", pool, gpus, eard))
    return nodes


def write_ear_conf(etc, nodes, ear):
    islands = "\n".join(f"Island=0 Nodes={node.name} EARDBD_IP=login" for node in nodes)
    path = etc / "ear/ear.conf"
    path.parent.mkdir(parents=True)
    path.write_text(EAR_CONF.format(shared=SHARED, local=LOCAL, etc=ETC, ear=EAR, islands=islands))
    # As at a real site, users read it only through eacct, which is set-group-id.
    os.chown(path, 0, (ear / "bin/eacct").stat().st_gid)
    path.chmod(0o640)


def write_slurm_conf(etc, nodes, ear_default, changes):
    # EARL divides power by CPU masks, so nodes have this machine's real CPUs, and tasks are bound to them.
    found = subprocess.check_output(["/usr/sbin/slurmd", "-C"], text=True).splitlines()[0]
    hardware = " ".join(found.split()[1:])
    lines = [
        f"NodeName={node.name} NodeAddr={node.address} {hardware}"
        + f" Gres=gpu:{node.gpus}" * bool(node.gpus)
        for node in nodes
    ]
    settings = {
        "SlurmctldHost": f"login({LOGIN_ADDRESS})",
        "TaskPlugin": "task/affinity",
        "GresTypes": "gpu",
        "PlugStackConfig": ETC / "plugstack.conf",
        **changes,
    }
    (etc / "slurm.conf").write_text(slurm.configuration(SHARED / "slurm", lines, **settings))
    (etc / "plugstack.conf").write_text(
        f"required {EAR}/lib/earplug.so prefix={EAR} sysconfdir={ETC} localstatedir={LOCAL} "
        f"default={ear_default}\n"
    )
    # Left to itself, slurmd stops when it finds no cgroups in /sys.
    (etc / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    (etc / "gres.conf").write_text(
        "".join(
            f"NodeName={node.name} Name=gpu File=/dev/nvidia[0-{node.gpus - 1}]\n"
            for node in nodes
            if node.gpus
        )
    )
