"""/metrics in a real Prometheus, and the Grafana dashboard's schema and queries."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from support.host import record_job
from support.lanes import end_lane, second, write_lane
from support.programs import ROOT, eventually, export, missing, require_program
from support.prometheus import Prometheus
from support.server import Server

DASHBOARD = json.loads((ROOT / "config/grafana/earviz.json").read_text(encoding="utf-8"))
PANELS = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]

# The schema is TypeScript. JSON holds the values of its enums, and Grafana fills in the options left out.
TYPES = """
import type { Dashboard } from "@grafana/schema";
import type * as stat from "@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen";
import type * as timeseries
  from "@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen";
type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;
"""


def schema_complaints(*dashboards):
    modules = Path(os.environ.get("EARVIZ_NODE_MODULES", ROOT / "node_modules"))
    if not (modules / "@grafana/schema").is_dir():
        missing("@grafana/schema is not installed: run npm ci")
    if not Path("node_modules").exists():
        Path("node_modules").symlink_to(modules)
    lines = [TYPES, *(f"({json.dumps(each)}) satisfies Json<Dashboard>;" for each in dashboards)]
    for panel in (panel for each in dashboards for panel in each["panels"]):
        if "options" in panel:
            lines.append(
                f"({json.dumps(panel['options'])}) satisfies Partial<Json<{panel['type']}.Options>>;"
            )
        if custom := panel.get("fieldConfig", {}).get("defaults", {}).get("custom"):
            lines.append(f"({json.dumps(custom)}) satisfies Json<{panel['type']}.FieldConfig>;")
    Path("dashboard.ts").write_text("\n".join(lines))
    options = ["--strict", "--noEmit", "--skipLibCheck", "--lib", "es2022", "--module", "preserve"]
    command = [ROOT / "node_modules/.bin/tsc", *options, "--typeRoots", "none", "dashboard.ts"]
    return subprocess.run(command, capture_output=True, text=True).stdout


def test_the_dashboard_fits_grafanas_schema_and_planted_faults_do_not():
    text = json.dumps(DASHBOARD).replace('"gridPos"', '"place"', 1).replace("stepBefore", "steps", 1)
    complaints = re.findall(r"error TS.*", schema_complaints(DASHBOARD, json.loads(text)))
    assert len(complaints) == 2
    assert "place" in complaints[0]
    assert "steps" in complaints[1]


def test_every_panel_gets_its_data_from_a_prometheus_that_has_the_token_file():
    slurm = {"SLURM_JOB_NAME": "solver", "SLURM_JOB_USER": "user1", "USER": "user1"}
    record_job(env=slurm, nodes=2, gpus=2, records=20, start=second(200), end="sigkill")
    write_lane([1020, 1010], 500, job=8)
    end_lane(1030, 1010, 500, job=8)
    loops = export("timelines", "-j", "1001")["loops"]
    last = [[row for row in loops if row["NODENAME"] == node][-1] for node in ("cn01", "cn02")]
    jobs = [{"job_name": "with", "authorization": {"credentials_file": "token"}}, {"job_name": "without"}]
    with Server("timelines", "--token-file", "token") as server, Prometheus(server.port, *jobs) as prometheus:
        # Under load a scrape may time out, so all is asked for the moment of one that did not.
        complete = 'timestamp(earviz_job_findings{job_id="1001"}) and on () count(earviz_job_findings) == 2'
        (moment,) = eventually(lambda: prometheus.values(complete))

        def shown(title, job=1001, target=0):
            (panel,) = [panel for panel in PANELS if panel["title"] == title]
            query = panel["targets"][target]["expr"].replace("$job", str(job)).replace("$__range", "1h")
            if panel["targets"][target]["range"]:
                assert prometheus.ask("query_range", query=query, start=moment - 9, end=moment, step=1)[
                    "result"
                ]
            return prometheus.query(query, time=moment)

        assert eventually(lambda: prometheus.values('up{job="without"}')) == [0]
        check = [require_program("promtool"), "check", "metrics"]
        complaints = subprocess.run(check, input=server.get("/metrics"), capture_output=True, text=True)
        assert (complaints.returncode, complaints.stderr) == (0, "")

        variable = DASHBOARD["templating"]["list"][1]["query"]
        series, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable).groups()
        assert prometheus.ask(f"label/{label}/values", **{"match[]": series}) == ["1001", "8"]
        for panel in PANELS:
            for number, target in enumerate(panel["targets"]):
                found = shown(panel["title"], target=number)
                assert found, panel["title"]
                assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= set(found[0][0])

        def column(name):
            return [float(row[name]) for row in last]

        assert shown("Total power")[0][1] == pytest.approx(sum(column("DC_NODE_POWER_W")))
        assert shown("CPU frequency")[0][1] == 1000 * max(column("AVG_CPUFREQ_KHZ"))
        by_gpu = {labels["gpu"]: value for labels, value in shown("GPU power")}
        assert by_gpu["1"] == pytest.approx(sum(column("GPU1_POWER_W")) / 2)
        assert [shown("State", job)[0][0]["state"] for job in (1001, 8)] == ["running", "finished"]
        assert shown("Energy", 8)[0][1] == 10000

        server.stop()
        (moment,) = eventually(lambda: prometheus.values('timestamp(up{job="with"} == 0)'))
        assert (shown("Power now"), shown("Energy", 8)[0][1]) == ([], 10000)
        assert shown("State", 8)[0][0] == {"state": "finished"}
