"""Which commit, and which of its values, `ci` and `check` judge against."""

import json

import pytest
from support import NO_DATABASE, Repository, data, pull_request_event, row_of, write_results


def ci(pawl, **options):
    return data(pawl("ci", "--format", "json", **options))


def test_the_first_run_says_that_there_is_no_baseline(pawl, counted):
    assert "no baseline" in pawl("ci").stdout
    assert "no baseline" in pawl("check").stdout


def test_a_commit_on_main_is_judged_against_its_parent(pawl, counted):
    pawl("ci")
    counted.commit({"cost.txt": 1100})
    assert row_of(ci(pawl, status=1), "instructions")["base"] == 1000
    counted.commit()
    assert row_of(ci(pawl), "instructions")["base"] == 1100
    pawl("check", "HEAD~1", status=1)


def test_every_push_is_judged_against_the_merge_base(pawl, counted, outside):
    base = counted.git("rev-parse", "HEAD")
    pawl("ci")
    tip = counted.commit({"cost.txt": 5000})
    pawl("run")
    counted.branch("topic", base)
    for _ in range(2):
        head = counted.commit({"cost.txt": 1500})
        verdict = ci(pawl, env=pull_request_event(outside, 3, head, tip), status=1)
        assert (verdict["base"]["commit"], row_of(verdict, "instructions")["change"]) == (base, 0.5)


def test_a_test_merge_is_stored_under_the_pull_requests_head(pawl, counted, outside):
    counted.branch("topic")
    head = counted.commit({"notes.txt": "innocent"})
    counted.switch("main")
    tip = counted.commit({"cost.txt": 5000})
    counted.git("checkout", "--quiet", "--detach")
    counted.git("merge", "--quiet", "--no-edit", head)
    verdict = ci(pawl, env=pull_request_event(outside, 3, head, tip))
    assert (verdict["head"]["commit"], row_of(verdict, "instructions")["change"]) == (head, 0)


def test_check_names_a_stand_in_and_ci_measures_the_base_itself(pawl, counted):
    measured = counted.git("rev-parse", "HEAD")
    pawl("run")
    counted.commit({"cost.txt": 2000})
    base = counted.commit()
    counted.branch("topic")
    counted.commit()
    pawl("run")
    (note,) = data(pawl("check", "--format", "json", status=1))["notes"]
    assert measured[:7] in note
    assert "2 commits" in note

    verdict = ci(pawl)
    assert (verdict["base"]["commit"], row_of(verdict, "instructions")["base"]) == (base, 2000)
    assert counted.git("branch", "--show-current") == "topic"
    assert "measuring the base" not in pawl("ci").stderr


def test_another_toolchain_has_the_base_measured_again(pawl, counted):
    pawl("ci")
    counted.branch("topic")
    counted.commit({"cost.txt": 2000})
    pawl("run", env={"COMPILER": "two"})
    assert "one → two" in pawl("check", status=4).stdout
    assert "measuring the base" in pawl("ci", env={"COMPILER": "two"}, status=1).stderr


def test_dirty_and_pull_request_runs_are_no_baseline(pawl, counted, outside):
    first = counted.git("rev-parse", "HEAD")
    pawl("run")
    (counted.path / "cost.txt").write_text("9000")
    assert row_of(ci(pawl, status=1), "instructions")["base"] == 1000
    pawl("check", status=1)
    merged = counted.commit({"cost.txt": 7000})
    pawl("run", env=pull_request_event(outside, 3, merged, first))
    counted.commit({"cost.txt": 1000})
    pawl("run")
    assert row_of(data(pawl("check", "--format", "json")), "instructions")["base"] == 1000


def test_a_commit_that_was_rewritten_away_is_kept_and_is_no_baseline(pawl, counted):
    pawl("run")
    gone = counted.commit({"cost.txt": 10})
    pawl("run")
    counted.git("reset", "--quiet", "--hard", "HEAD~1")
    counted.git("reflog", "expire", "--expire=now", "--all")
    counted.git("gc", "--quiet", "--prune=now")
    counted.commit()
    assert row_of(ci(pawl), "instructions")["base"] == 1000
    assert data(pawl("export", gone[:10]))["run"]["commit"] == gone


def test_history_on_other_hardware_is_named_and_can_be_made_to_fail(pawl, counted, outside):
    pawl("run", "--hardware", "old-box")
    counted.commit({"cost.txt": 2000})
    pawl("run", "--hardware", "new-box")
    report = pawl("check", status=4).stdout
    assert all(text in report for text in ("no baseline", "old-box", "new-box"))
    (outside / "strict.yml").write_text("project: example/counted\nrequire_baseline: true\n")
    pawl("check", "--config", outside / "strict.yml", status=1)


def test_a_shallow_clone_that_cannot_fetch_is_told_what_to_fetch(pawl, counted, outside, environment):
    base = counted.git("rev-parse", "HEAD")
    counted.branch("topic")
    head = counted.commit({"cost.txt": 2000})
    counted.git("clone", "--quiet", "--depth", "1", f"file://{counted.path}", outside / "clone")
    clone = Repository(outside / "clone", environment)
    clone.git("checkout", "--quiet", "--detach")
    clone.git("remote", "set-url", "origin", outside / "gone")
    result = pawl("ci", cwd=outside / "clone", env=pull_request_event(outside, 3, head, base), status=3)
    assert "git fetch" in result.stderr


def test_the_change_that_adopts_pawl_passes(pawl, counted):
    counted.git("rm", "--quiet", "pawl.yml", "count.sh")
    counted.commit()
    counted.branch("topic")
    counted.git("revert", "--no-edit", "HEAD")
    assert {row["verdict"] for row in ci(pawl)["rows"]} == {"unchanged"}
    counted.commit({"pawl.yml": "build: test -f pawl.yml\n" + (counted.path / "pawl.yml").read_text()})
    verdict = ci(pawl)
    assert {row["verdict"] for row in verdict["rows"]} == {"new"}
    assert "This change adopts pawl" in verdict["notes"][0]


def test_a_loosened_rule_is_reported(pawl, counted):
    config = (counted.path / "pawl.yml").read_text() + "tolerances: [{metric: instructions, tolerance: 90%}]"
    counted.branch("topic")
    counted.commit({"cost.txt": 1500, "pawl.yml": config})
    (note,) = ci(pawl)["notes"]
    assert "1% → 90%" in note


@pytest.mark.parametrize("command", ["ci", "run"])
def test_an_unreachable_database_leaves_the_result_file_for_record(pawl, counted, command):
    result = pawl(command, env=NO_DATABASE, status=3)
    assert "hush" not in result.stdout + result.stderr
    file = result.stderr.split("pawl record ")[1].strip()
    assert json.loads((counted.path / file).read_text())["results"][0]["name"] == "work"
    text = (counted.path / file).read_text()
    pawl("record", file)
    pawl("record", "-", input=text)
    assert [point["value"] for point in data(pawl("history", "work", "--format", "json"))] == [1000]


def test_record_stores_all_files_or_none(pawl, counted, outside):
    good = write_results(outside / "good.json", {"a": 1})
    (outside / "cut.json").write_text(good.read_text()[:-9])
    assert "cut.json:1" in pawl("record", good, outside / "cut.json", status=2).stderr
    assert data(pawl("history", "--format", "json")) == []


def test_one_file_can_be_recorded_under_two_commits_and_compared(pawl, counted, outside):
    counted.commit()
    file = write_results(outside / "r.json", {"alpha": 100}, id="same")
    pawl("record", file, "--commit", "HEAD~1")
    pawl("record", file, "--commit", "HEAD")
    assert row_of(data(pawl("compare", "HEAD~1", "HEAD", "--format", "json")), "time")["change"] == 0
    assert "did you mean 'alpha'" in pawl("history", "alpah", status=2).stderr
    counted.commit()
    assert "no run" in pawl("export", "HEAD", status=2).stderr


def test_worktrees_share_the_private_store(pawl, counted, outside):
    pawl("run")
    counted.git("worktree", "add", "--quiet", "--detach", outside / "second")
    assert len(data(pawl("history", "--format", "json", cwd=outside / "second"))) == 1


def test_a_change_to_how_things_are_measured_has_the_base_measured_again(pawl, counted):
    pawl("ci")
    counted.branch("topic")
    config = (counted.path / "pawl.yml").read_text()
    counted.commit(
        {"pawl.yml": config.replace("sh count.sh", "sh count.sh | sed s/1000/2000/\n    name: sh count.sh")}
    )
    row = row_of(ci(pawl), "instructions")
    assert (row["base"], row["head"]) == (2000, 2000)


def test_one_bad_run_of_the_base_does_not_disarm_the_gate(pawl, counted):
    counted.commit({"count.sh": 'test -z "$BROKEN" || exit 1\n' + (counted.path / "count.sh").read_text()})
    pawl("run", env={"BROKEN": "machine"}, status=1)
    counted.branch("topic")
    counted.commit({"cost.txt": 2000})
    assert row_of(ci(pawl, status=1), "instructions")["change"] == 1


def test_building_the_base_leaves_no_second_copy_in_the_checkout(pawl, counted):
    counted.branch("topic")
    counted.commit()
    assert "measuring the base" in pawl("ci").stderr
    assert list(counted.path.rglob("count.sh")) == [counted.path / "count.sh"]


def test_require_baseline_fails_where_the_base_gives_nothing(pawl, counted):
    counted.git("rm", "--quiet", "pawl.yml")
    counted.commit()
    counted.branch("topic")
    counted.commit(
        {"pawl.yml": "require_baseline: true\nbuild: test -f pawl.yml\nbenchmarks: [{command: sh count.sh}]"}
    )
    assert "no baseline" in pawl("ci", status=1).stdout


def test_a_detached_checkout_is_on_the_events_branch_only_at_the_events_commit(pawl, counted):
    main = counted.git("rev-parse", "HEAD")
    counted.git("checkout", "--quiet", "--detach")
    counted.commit({"cost.txt": 2000})
    counted.commit()
    assert (
        ci(pawl, env={"GITHUB_REF": "refs/heads/main", "GITHUB_SHA": main}, status=1)["base"]["commit"]
        == main
    )


def test_a_shard_does_not_overwrite_the_comment(pawl, counted, github):
    counted.branch("topic")
    counted.commit()
    pawl("ci", "--pr", 4, "--shard", "1/2", env=github.environment())
    assert github.comments(4) == []


def test_a_misspelt_name_is_checked_against_what_the_command_prints(pawl, counted):
    for arguments in (["work", "wrok"], ["wrok", "--shard", "1/2"]):
        assert "did you mean 'work'" in pawl("run", *arguments, status=2).stderr


def test_a_case_may_have_its_commands_name(pawl, repository):
    script = """echo '{"pawl": 1, "results": [{"name": "work", "status": "inaccurate"}]}'"""
    repository.commit({"pawl.yml": "benchmarks: [{command: sh work.sh, name: work}]", "work.sh": script})
    repository.branch("topic")
    repository.commit()
    assert row_of(ci(pawl), "status")["verdict"] == "broken_trunk"


def test_compare_says_when_its_base_is_a_dirty_run(pawl, counted):
    (counted.path / "cost.txt").write_text("2000")
    pawl("run")
    counted.commit()
    pawl("run")
    assert "uncommitted changes" in pawl("compare", "HEAD~1", "HEAD").stderr
