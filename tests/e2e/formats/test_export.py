"""`pawl export` of a result file."""

import csv
import io
import json
import math
import struct

import pytest
from github_stand_in import Reply

COMMIT = "9f2c" * 10
RUN = {
    "project": "acme/kernels",
    "commit": COMMIT,
    "branch": "main",
    "time": "2026-01-01T00:00:00Z",
    "hardware": {"name": "xeon-2c", "cpu": "Xeon 8488C", "cores": "2", "memory_gib": "7.7"},
    "toolchain": {"compiler": "g++ 12.2.0"},
}
RESULTS = [
    {
        "name": "softmax_backward",
        "params": {"device": "cpu", "dtype": "bf16", "shape": "64x64", "backend": "naive"},
        "metrics": {
            "time": {"unit": "us", "better": "lower", "value": 0.25, "samples": [0.24, 0.25, 9.0]},
            "error": {"unit": "ratio", "value": 3e-8, "bound": 1e-5},
            "bandwidth_share": {"unit": "ratio", "value": 0.0612},
            "broken": {"unit": "count", "value": math.nan},
        },
    },
    {"name": "=cmd|' /C calc'!A0", "metrics": {"instructions": {"unit": "count", "value": 3086359081}}},
    {"name": "wrong", "status": "inaccurate", "metrics": {"time": {"unit": "ns", "value": 1}}},
    {"name": "gpu", "status": "skipped", "metrics": {"time": {"unit": "ns", "value": 0}}},
    {"name": "crash", "status": "failed", "reason": 'said "no",\nthen died'},
]
NO_JOB = dict.fromkeys(["GITHUB_REPOSITORY", "GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT", "PAWL_JOB_ID"], "")


@pytest.fixture
def export(pawl, github, tmp_path):
    def run(*flags, env=None, status=0, **header):
        path = tmp_path / "results.json"
        path.write_text(json.dumps({"pawl": 1, "run": RUN | header, "results": RESULTS}))
        environment = github.environment() | NO_JOB | (env or {})
        return pawl("export", path, *flags, env=environment, cwd=tmp_path, status=status)

    return run


def as_the_hud_shows(values):
    stored = [struct.unpack("f", struct.pack("f", value))[0] for value in values]
    return math.floor(100 * sum(stored) / len(stored)) / 100


def test_a_hud_record_has_every_column(export):
    job = {"GITHUB_REPOSITORY": "acme/fork", "GITHUB_RUN_ID": "19001002003", "GITHUB_RUN_ATTEMPT": "2"}
    done = export("--format", "hud", "--benchmark-name", "nightly", env=job | {"PAWL_JOB_ID": "42"})
    (record,) = [each for each in json.loads(done.stdout) if each["metric"]["name"] == "time (ns)"]
    assert record == {
        "timestamp": 1767225600,
        "schema_version": "v3",
        "name": "nightly",
        "repo": "acme/fork",
        "head_branch": "refs/heads/main",
        "head_sha": COMMIT,
        "workflow_id": 19001002003,
        "run_attempt": 2,
        "job_id": 42,
        "dependencies": {"compiler": {"version": "g++ 12.2.0"}},
        "runners": [
            {
                "name": "cpu",
                "type": "xeon-2c",
                "cpu_info": "Xeon 8488C",
                "cpu_count": 2,
                "avail_mem_in_gb": 8,
                "extra_info": {"cpu": "Xeon 8488C", "cores": "2", "memory_gib": "7.7"},
            }
        ],
        "benchmark": {
            "name": "nightly",
            "mode": "training",
            "dtype": "bfloat16",
            "extra_info": {
                "device": "cpu",
                "arch": "xeon-2c",
                "operator_name": "softmax_backward",
                "use_compile": "false",
                "compile": "false",
            },
        },
        "model": {
            "name": "softmax_backward[backend=naive,device=cpu,dtype=bf16,shape=64x64]",
            "type": "micro-benchmark",
            "backend": "naive",
            "origins": ["pawl"],
            "extra_info": RESULTS[0]["params"],
        },
        "inputs": {"input": {"dtype": "bfloat16", "extra_info": {"shape": "64x64"}}},
        "metric": {
            "name": "time (ns)",
            "benchmark_values": [250],
            "target_value": 0,
            "extra_info": {"unit": "ns", "better": "lower", "source_value": "0.25", "source_unit": "us"},
        },
    }


def test_only_measurements_reach_the_hud_and_they_survive_its_rounding(export):
    done = export("--format", "hud")
    metrics = [record["metric"] for record in json.loads(done.stdout)]
    assert len(metrics) == 4
    assert {
        metric["name"]: as_the_hud_shows(metric["benchmark_values"]) for metric in metrics
    } == pytest.approx(
        {
            "time (ns)": 250,
            "error (ppb)": 30,
            "bandwidth_share (%)": 6.12,
            "instructions (count)": 3086359081,
        },
        rel=0.002,
    )
    assert metrics[-1]["extra_info"]["source_value"] == "3086359081"
    assert "warning: the HUD records leave out 2 failed cases: wrong" in done.stderr
    assert "1 invalid value: broken of softmax_backward" in done.stderr


def test_no_placeholder_overrides_the_upload_actions_ids(export):
    action = {"workflow_id": 9001, "run_attempt": 1, "job_id": 42}
    for record in json.loads(export("--format", "hud", pr=7, branch="faster").stdout):
        uploaded = action | record
        assert {key: uploaded[key] for key in action} == action
        assert (uploaded["repo"], uploaded["head_branch"]) == ("acme/kernels", "faster")


def test_a_malformed_id_is_named(export):
    assert "GITHUB_RUN_ID" in export("--format", "hud", env={"GITHUB_RUN_ID": "12x"}, status=2).stderr


def test_csv_has_every_case_and_no_formula(export):
    rows = list(csv.DictReader(io.StringIO(export("--format", "csv").stdout)))
    assert [(row["name"], row["status"], row["metric"], row["value"]) for row in rows] == [
        ("softmax_backward", "ok", "bandwidth_share", "0.0612"),
        ("softmax_backward", "ok", "broken", ""),
        ("softmax_backward", "ok", "error", "3e-08"),
        ("softmax_backward", "ok", "time", "0.25"),
        ("'=cmd|' /C calc'!A0", "ok", "instructions", "3086359081"),
        ("wrong", "inaccurate", "time", "1"),
        ("gpu", "skipped", "time", ""),
        ("crash", "failed", "", ""),
    ]
    assert json.loads(rows[0]["params"]) == RESULTS[0]["params"]
    assert rows[-1]["reason"] == RESULTS[-1]["reason"]
    assert {(row["commit"], row["hardware"]) for row in rows} == {(COMMIT, "xeon-2c")}


def test_json_is_a_result_file_with_its_samples(export):
    document = json.loads(export("--format", "json").stdout)
    assert document["run"]["commit"] == COMMIT
    assert [result["name"] for result in document["results"]] == [result["name"] for result in RESULTS]
    assert document["results"][0]["metrics"]["time"] == RESULTS[0]["metrics"]["time"]


def test_records_are_posted_once_and_without_githubs_token(export, github):
    github.inject("POST", "/hud", Reply(503, b"busy"))
    export("--format", "hud", "--post", github.hud_url)
    assert github.hud_posts == [json.loads(export("--format", "hud").stdout)]
    assert not any("authorization" in request.headers for request in github.requests)


@pytest.mark.parametrize("reply", [None, Reply(500, b"oops"), Reply(401, b"")], ids=["drop", "500", "401"])
def test_a_post_that_may_have_landed_is_not_repeated(export, github, reply):
    github.inject("POST", "/hud", reply)
    done = export("--format", "hud", "--post", github.hud_url + "?key=s3cret", status=3)
    assert len(github.requests) == 1
    assert f"the HUD at {github.origin} did not confirm" in done.stderr
    assert "s3cret" not in done.stderr


def test_a_url_that_is_not_http_is_bad_input(export, tmp_path):
    assert (
        "URL is not valid" in export("--format", "hud", "--post", (tmp_path / "x").as_uri(), status=2).stderr
    )
