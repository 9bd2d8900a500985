"""``--report`` on each command that has it."""

import pytest


def test_run_names_each_test(interact, tmp_path):
    (tmp_path / "<b>.in").write_text("1\nRB\n")
    done = interact("run", "majority", "-i", "<b>.in", "-i", "<b>.in", "--report", "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert done.returncode == 0
    assert "2 of 2 matches accepted" in page and "&lt;b&gt;.in (2)" in page


def test_fuzz(interact, tmp_path):
    interact("fuzz", "majority", "--cases", 5, "--jobs", 1, "--size", 3, "--report", "page.html")
    assert "No failure in 5 cases" in (tmp_path / "page.html").read_text("utf-8")


def test_verify(interact, tmp_path):
    files = {
        "problem.yaml": "validation: custom interactive\n",
        "data/secret/1.in": "1\n",
        "data/secret/1.ans": "",
        "output_validators/judge.py": "raise SystemExit(42 if input() == 'hi' else 43)\n",
        "submissions/accepted/polite.py": "print('hi')\n",
        "submissions/accepted/rude.py": "print('no')\n",
    }
    for name, text in files.items():
        (tmp_path / "greet" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "greet" / name).write_text(text)
    assert interact("verify", "greet", "--time-limit", 10, "--report", "page.html").returncode == 1
    assert "1 of 2 submissions as expected" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize("command", ["run", "fuzz", "verify"])
def test_a_bad_path_is_refused_before_any_work(interact, command):
    done = interact(command, "majority", "--report", "no/page.html")
    assert (done.returncode, done.stdout) == (2, "")
    assert "there is no folder no" in done.stderr
