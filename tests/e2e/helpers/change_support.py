"""Small projects with a base on main and a change on a branch."""

from support import data

# Reports the number in a file as a time, so that no test depends on how quiet the machine is.
REPORT = 'echo name,value,unit; echo "work,$(cat {}),ms"\n'
BENCHMARKS = "benchmarks: [{name: suite, command: sh bench.sh}]\n"
PROJECT = {"pawl.yml": BENCHMARKS, "bench.sh": REPORT.format("cost"), "cost": 100}


def propose(repository, base, change):
    """Commits `base` on main, and `change` on the branch topic."""
    repository.commit(base)
    repository.branch("topic")
    repository.commit(change)


def ci(pawl, *arguments, **options):
    return data(pawl("ci", *arguments, "--format", "json", **options))


def doubt_of(verdict):
    """The cause and the remedy of an undecided verdict's only doubt."""
    assert (verdict["outcome"], verdict["passed"]) == ("undecided", False)
    (doubt,) = verdict["doubts"]
    return f"{doubt['cause']} {doubt['remedy']}"


def notes_of(verdict):
    return "\n".join(verdict["notes"])
