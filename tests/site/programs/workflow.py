"""workflow.py WATTS COMMAND...: a Python program that draws WATTS itself and runs each command as a child."""

import os
import shlex
import socket
import subprocess
import sys

with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as meter:
    meter.connect("/run/site/meter/socket")
    job = " ".join(os.environ.get(name, "-") for name in ("SLURM_JOB_ID", "SITE_SCENARIO", "LOGNAME"))
    meter.send(f"{socket.gethostname()} {job} -".encode())
    meter.send(f"{sys.argv[1]} 0 0".encode())
    for command in sys.argv[2:]:
        subprocess.run(shlex.split(command), check=True)
