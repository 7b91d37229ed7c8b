"""up.py ENTER: starts the site, and keeps it up until Ctrl-C or SIGTERM.

Meanwhile the script ENTER runs commands on its login node: `ENTER USER [COMMAND...]`.
"""

import os
import shlex
import signal
import sys
from pathlib import Path

import pytest
from cluster import USER_ENVIRONMENT, whole_site, with_module
from namespaces import USERS
from scenarios import RECORDING

ENTER = """\
#!/bin/sh
user=$1
[ $# = 0 ] || shift
[ $# != 0 ] || set -- bash
case $user in
{cases}
esac
echo "usage: $0 {users} [COMMAND...]" >&2
exit 2
"""


def write_enter(path, site):
    users = ["root", *USERS]
    shell = "bash", "-c", with_module(f'{RECORDING}\nexec "$@"'), "enter"
    cases = [
        f'{user}) exec {shlex.join(site.login.command(*shell, user=user, env=USER_ENVIRONMENT))} "$@" ;;'
        for user in users
    ]
    path.write_text(ENTER.format(cases="\n".join(cases), users="|".join(users)))
    path.chmod(0o700)


def main(enter):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with whole_site() as site:
            write_enter(enter, site)
            print(f"The site is up, with its files in {site.shared}. Try:")
            print(f"  {enter} alice srun --ear=on sim-load 35:300")
            print(f"End it with Ctrl-C or 'kill {os.getpid()}'.", flush=True)
            signal.pause()
    except pytest.skip.Exception as reason:
        sys.exit(f"cannot start the site: {reason}")
    except KeyboardInterrupt:
        pass
    finally:
        enter.unlink(missing_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
