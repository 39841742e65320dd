"""Random sequences of an instructor's steps, beside a simple model of what each export must say."""

import json
from dataclasses import dataclass, replace

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from support.classroom import read_export, run_cli, write_zip
from support.factories import make_course
from support.stored_quiz import edit_source, fill_notebook, make_cells, save_in_formgrader

STUDENTS = st.sampled_from(["ann", "bob"])
TEST_POINTS = 2
POLICY = """\
timezone = "UTC"
[groups.all]
assignments = ["quiz"]
weight = 100
late_days = 5
late_penalty = {penalty}
[due]
quiz = 2020-01-01
"""


@dataclass(frozen=True)
class Source:
    prompt: str = "Explian why."
    key: int = 6
    points: int = 3


@dataclass(frozen=True)
class Submission:
    total: int
    why: str


class CourseMachine(RuleBasedStateMachine):
    """Every submission is one day late. The course starts with both students graded and one marked."""

    def __init__(self, tmp_path_factory):
        super().__init__()
        self.course = make_course(tmp_path_factory.mktemp("model"), quiz=make_cells())
        self.source, self.collection_count = Source(), 0
        self.submissions = {}
        self.graded = {}  # by student: the submission, key and points of the last grading
        self.manual_scores = {}  # by student, answer and maximum
        self.change_policy(0)
        self.release()
        for student in ("ann", "bob"):
            self.collect(student, Submission(6, "One."), "new")
        self.grade()
        self.grade_manually("ann", 1)

    @rule(prompt=st.sampled_from(["Explian why.", "Explain why.", "Give one reason."]))
    def edit_prompt(self, prompt):
        self.edit(prompt=prompt)

    @rule(change=st.sampled_from([{"key": 6}, {"key": 7}, {"points": 1}, {"points": 3}]))
    def edit_question(self, change):
        self.edit(**change)

    def edit(self, **changes):
        self.source = replace(self.source, **changes)
        edit_source(self.course, make_cells(**vars(self.source)), saved_by=str(changes))

    @rule()
    def release(self):
        run_cli(self.course, "release quiz")
        self.gradebook_points, self.released_prompt = self.source.points, self.source.prompt

    @rule(
        student=STUDENTS,
        submission=st.builds(Submission, st.sampled_from([6, 7]), st.sampled_from(["One.", "Two."])),
        copy=st.sampled_from(["old", "new"]),
    )
    def collect(self, student, submission, copy):
        """Collect a submission or a resubmission, written in the first release or in the latest."""
        prompt = Source().prompt if copy == "old" else self.released_prompt
        notebook = fill_notebook(self.course, submission.why, f"total = {submission.total}", prompt)
        self.collection_count += 1
        notebook["metadata"]["saved"] = self.collection_count
        files = {
            f"{student}/quiz.ipynb": json.dumps(notebook),
            f"{student}/timestamp.txt": f"2020-01-02 12:{self.collection_count:02}:00 UTC",
        }
        write_zip(self.course.root / "download.zip", files)
        run_cli(self.course, "collect quiz download.zip")
        self.submissions[student] = submission, self.collection_count

    @rule()
    def grade(self):
        run_cli(self.course, "grade quiz --jobs 1")
        self.gradebook_points = self.source.points
        self.graded = {
            s: (self.submissions[s], self.source.key, self.source.points) for s in self.submissions
        }

    @rule(student=STUDENTS, score=st.sampled_from([0, 0.5, 1, 3, 70]))
    def grade_manually(self, student, score):
        """The formgrader shows the answer that was last graded, with the gradebook's maximum."""
        save_in_formgrader(self.course, student, score)
        (submission, _), _, _ = self.graded[student]
        self.manual_scores[student, submission.why, self.gradebook_points] = score

    @rule(penalty=st.sampled_from([0, 10, 50]))
    def change_policy(self, penalty):
        (self.course.root / "policy.toml").write_text(POLICY.format(penalty=penalty), encoding="utf-8")
        self.penalty = penalty

    @precondition(lambda self: any(map(self.is_stale, self.submissions)))
    @rule()
    def grade_stale_work(self):
        """The same step again, so that more sequences reach final scores."""
        self.grade()

    def is_stale(self, student):
        current = self.submissions[student], self.source.key, self.source.points
        return self.graded[student] != current or self.gradebook_points != self.source.points

    @invariant()
    def check_export(self):
        rows = read_export(self.course, "quiz")
        for student, (submission, _) in self.submissions.items():
            row, points = rows[student], self.source.points
            manual_score = self.manual_scores.get((student, submission.why, points))
            if self.is_stale(student) or manual_score is None or manual_score > points:
                assert row["status"] == "needs-marking"
            else:
                earned = TEST_POINTS * (submission.total == self.source.key) + manual_score
                expected = max(0, earned - self.penalty / 100 * (TEST_POINTS + points))
                assert (row["status"], float(row["score"])) == ("graded", round(expected, 6))
            assert float(row["score"]) <= float(row["max_score"])


@pytest.mark.slow
def test_exports_match_the_model_after_any_sequence_of_steps(tmp_path_factory):
    options = settings(
        max_examples=4,
        stateful_step_count=25,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(12)(lambda: CourseMachine(tmp_path_factory)), settings=options)
