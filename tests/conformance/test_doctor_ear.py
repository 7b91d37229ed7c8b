"""--doctor on installed copies of EAR."""

import re

from support.programs import PLUGIN, replay, require_peer


def test_the_layout_of_each_installed_ear_is_known():
    for ear in str(require_peer("EARVIZ_EAR", "install prefixes of EAR, separated by colons")).split(":"):
        env = {"EAR_INSTALL_PATH": ear, "EAR_REPORT_ADD": PLUGIN, "EARVIZ_PREFIX": "run"}
        assert re.search(
            r"^ok +EAR .* has the known layout v\d", replay("--doctor", env=env).stdout, re.MULTILINE
        )
