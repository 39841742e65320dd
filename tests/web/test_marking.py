"""The marking pages' requests: roles, anonymity, error groups, invalid input and stock nbgrader courses."""

import json
import re
import shutil

import nbgrader.api
import pytest

from inferlab.storage.submission_status import read_submission_statuses
from support.classroom import grade_manually, set_policy
from support.factories import make_course, submit
from support.marking_fixtures import VARIANCES, regrade_quiz, submit_quiz
from support.nbgrader_command import run_nbgrader
from support.stored_quiz import fill_notebook, get_scores, make_cells
from support.web import create_client

ROOT = "/assignments/quiz"
JSON = {"Accept": "application/json"}


@pytest.fixture
def client(marking_course):
    return create_client(marking_course, "Marker A")


def find_answer_url(client, student_id, question):
    page = client.get(f"{ROOT}/students/{student_id}").text
    return re.search(rf'href="([^"]*/{question}/answers/\w+)', page)[1]


def save_answer(client, url, **fields):
    version = re.search(r'data-version="(\w+)"', client.get(url).text)[1]
    return client.post(url, data={"version": version} | fields, headers=JSON)


def read_scores(course, question):
    return {
        status.student: grade.score
        for status in read_submission_statuses(course, "quiz")
        for grade in status.question_grades
        if grade.question == question
    }


def test_names_are_hidden_unless_asked_for(client, marking_course):
    submit_quiz(marking_course, "cruz", files={"cruz-proof.pdf": b"%PDF-1.4"})
    regrade_quiz(marking_course)
    url, first_url = (find_answer_url(client, "cruz", question) for question in ("q3", "q1"))
    save_answer(client, url, base_score="1")
    paths = "questions/quiz/q3/", "questions/quiz/q2/groups", "changes"
    for page_url in (url, f"{url}/notebook", *(f"{ROOT}/{path}" for path in paths)):
        assert "cruz" not in client.get(page_url).text
        assert "cruz" in client.get(f"{page_url}?names=1").text
    assert "cruz" not in client.get(first_url).text
    assert "<iframe" in client.get(url).text
    with client.get(f"{url}/files/0") as response:
        assert (response.data, "cruz" in str(response.headers)) == (b"%PDF-1.4", False)
    assert client.get(f"{url}/files/1").status_code == 404


def test_answer_page_has_the_numbers_key_and_model_solution(client, marking_course):
    result_path = marking_course.get_directory("autograded", "bell", "quiz") / ".inferlab-result.json"
    verdict = json.loads(result_path.read_text())["questions"][1]["verdicts"][0]
    page = client.get(find_answer_url(client, "bell", "q2")).text
    for expected in ("variance = x.var()", f"{verdict['key']:.6g}", "divides by n", "x.var(ddof=1)"):
        assert expected in page
    assert re.search(r'id="numbers".*\[(\d+\.\d+, ){5}', page, re.DOTALL)


def test_one_score_and_comment_go_to_a_group_and_are_undone_together(client, marking_course):
    url, before = f"{ROOT}/questions/quiz/q2/groups", read_scores(marking_course, "q2")
    form = next(part for part in client.get(url).text.split("<form") if "Same ratio" in part)
    members = re.findall(r'name="answer" value="([^"]+)"[^>]* checked', form)
    client.post(url, data={"answer": members, "score": "1,5", "comment": "Check the factor."})
    assert read_scores(marking_course, "q2") == before | {"diaz": 1.5, "egan": 1.5}
    assert "Check the factor." in client.get(f"{ROOT}/students/egan/feedback/quiz").text
    assert client.post(url, data={"answer": members, "score": "3", "comment": ""}).status_code == 409
    client.post(f"{ROOT}/questions/quiz/q2/undo")
    assert read_scores(marking_course, "q2") == before


def test_only_the_instructor_sets_a_rule(client, marking_course):
    url = f"{ROOT}/questions/quiz/q2/rule"
    assert client.post(url, data={"rule": "full-credit"}).status_code == 403
    instructor = create_client(marking_course)
    assert instructor.post(url, data={"rule": "double"}).status_code == 400
    assert instructor.post(url, data={"rule": "full-credit"}, follow_redirects=True).status_code == 200
    assert read_scores(marking_course, "q2") == dict.fromkeys(VARIANCES, 4)


def test_marker_sees_nothing_of_an_unreleased_assignment(client, marking_course):
    url = find_answer_url(client, "ahn", "q3")
    shutil.rmtree(marking_course.get_release_directory("quiz"))
    for page_url in (url, f"{url}/notebook", f"{ROOT}/questions", f"{ROOT}/students/ahn/feedback/quiz"):
        assert client.get(page_url).status_code == 404


def test_regrade_request_is_settled_from_the_student_page(client, marking_course):
    url = f"{ROOT}/students/bell"
    answer = re.search(r'value="(quiz/q2:\w+)"', client.get(url).text)[1]
    data = {"answer": answer, "score": "3", "note": "The question was ambiguous."}
    page = client.post(f"{url}/regrade", data=data, follow_redirects=True).text
    assert "Marker A, " in page
    assert "The question was ambiguous." in page
    assert read_scores(marking_course, "q2")["bell"] == 3


def test_overview_restores_a_review_flag_that_the_formgrader_cleared(client, marking_course):
    grade_manually(marking_course, "quiz", {"hart": None}, question="q2")
    client.get(f"{ROOT}/questions")
    with nbgrader.api.Gradebook(marking_course.db_url, "inferlab") as stock:
        assert stock.find_grade("q2", "quiz", "quiz", "hart").needs_manual_grade


def test_formgrader_score_shows_at_once_and_makes_an_open_page_stale(client, marking_course):
    url = find_answer_url(client, "ahn", "q3")
    version = re.search(r'data-version="(\w+)"', client.get(url).text)[1]
    grade_manually(marking_course, "quiz", {"ahn": 3.5}, "From the formgrader.")
    page = client.get(url).text
    assert 'id="total">3.5<' in page
    assert "From the formgrader." in page
    assert client.post(url, data={"version": version, "base_score": "1"}).status_code == 409


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"base_score": "two"}, 422),
        ({"adjustment": "9"}, 422),
        ({}, 422),
        ({"item": "x"}, 400),
        ({"item": "7:a"}, 409),
    ],
)
def test_invalid_save_changes_nothing(client, marking_course, fields, status):
    response = save_answer(client, find_answer_url(client, "ahn", "q3"), **fields)
    assert (response.status_code, "error" in response.json) == (status, True)
    assert read_scores(marking_course, "q3")["ahn"] is None


@pytest.mark.slow
def test_course_that_stock_nbgrader_graded_with_a_prose_rubric(tmp_path):
    cells = make_cells(model_answer="Because.\n\n**Rubric.** Be generous about notation.")
    course = make_course(tmp_path, ours=False, quiz=cells)
    (tmp_path / "nbgrader_config.py").write_text("c = get_config()\nc.CourseDirectory.course_id = 'stock'\n")
    run_nbgrader("generate_assignment", "quiz", cwd=tmp_path)
    code = "from IPython.display import HTML\ntotal = 6\nHTML('<b>bold</b><script>alert(1)</script>')"
    submit(course, "quiz", "ann", {"quiz.ipynb": fill_notebook(course, why="It is $x^2$.", code=code)})
    run_nbgrader("autograde", "quiz", cwd=tmp_path)
    client = create_client(course)
    question_url = f"{ROOT}/questions/quiz/why"
    response = client.post(f"{question_url}/next", follow_redirects=True)
    for expected in ("Explian why.", "<msup>", "Be generous about notation."):
        assert expected in response.text
    url = response.request.path
    notebook = client.get(f"{url}/notebook").text
    assert "<b>bold</b>" in notebook
    assert "<script>alert" not in notebook
    client.post(f"{question_url}/items", data={"points": "2,5", "description": "Nearly right"})
    item = re.search(r'name="item" value="([^"]+)"', client.get(url).text)[1]
    assert save_answer(client, url, item=item).status_code == 303
    assert get_scores(course) == {"ann": ("graded", 4.5)}
    for path in ("questions", "review", "changes", "students", "questions/quiz/q/groups"):
        assert client.get(f"{ROOT}/{path}").status_code == 200


def test_a_team_is_marked_once_from_either_members_page(client, marking_course):
    set_policy(marking_course, teams='quiz = [["ahn", "bell"]]')
    regrade_quiz(marking_course)
    url = find_answer_url(client, "bell", "q3")
    assert url == find_answer_url(client, "ahn", "q3")
    assert "0 of 7 marked" in client.get(url).text
    assert "ahn, bell" in client.get(f"{url}?names=1").text
    for student_id, score in {"ahn": 1, "bell": 2}.items():
        answer = re.search(r'value="(quiz/q3:\w+)"', client.get(f"{ROOT}/students/{student_id}").text)[1]
        client.post(
            f"{ROOT}/students/{student_id}/regrade", data={"answer": answer, "score": score, "note": "Yes."}
        )
        scores = read_scores(marking_course, "q3")
        assert (scores["ahn"], scores["bell"]) == (score, score)


def test_two_markers_are_not_handed_the_same_written_answer_to_review(client, marking_course):
    grade_manually(marking_course, "quiz", {"ahn": 50})
    url, other = f"{ROOT}/questions/quiz/q3/next?review=1", create_client(marking_course, "Marker B")
    assert "is not from 0 to 5" in client.post(url, follow_redirects=True).text
    assert other.post(url).location == f"{ROOT}/review"
