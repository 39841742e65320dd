"""The list of students, and one student's page, from which a regrade request is settled."""

from flask import abort, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from inferlab.course.assignment_grades import AssignmentGrade, CourseGrades
from inferlab.course.marking.overview import sort_questions
from inferlab.course.page_updates import update_pages
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.groups import read_groups
from inferlab.storage.marking import actions
from inferlab.storage.marking.answers import read_question_answers
from inferlab.storage.marking.changes import ChangeLog
from inferlab.storage.marking.rubrics import parse_points
from inferlab.storage.submission_status import GradingState
from inferlab.web.context import get_course, get_current_user
from inferlab.web.marking.routing import blueprint, get_spec, render_page
from inferlab.web.untrusted_files import send_sandboxed_page


@blueprint.get("/students")
def show_students(assignment: str) -> str:
    course_grades = CourseGrades(get_course(), with_question_grades=False)
    grades = course_grades.get_grades(assignment)
    return render_page("students.html", grades=grades, students=course_grades.registry.by_id)


@blueprint.get("/students/<student_id>")
def show_student(assignment: str, student_id: str) -> str:
    course_grades = CourseGrades(get_course())
    grade = _require_grade(course_grades, assignment, student_id)
    submission_id = grade.submission.submission_id
    with Gradebook(get_course()) as gradebook:
        layout = gradebook.read_layout(assignment)
        answers = read_question_answers(gradebook, layout, submission_id)
        changes = ChangeLog(gradebook, assignment).read(student_id=submission_id)
    return render_page(
        "student.html",
        grade=grade,
        student=course_grades.registry.by_id[student_id],
        answers=[a for q in sort_questions(layout, get_spec()) for a in answers[q.key] if a.is_gradable],
        changes=changes,
    )


@blueprint.post("/students/<student_id>/regrade")
def settle_regrade_request(assignment: str, student_id: str) -> ResponseReturnValue:
    """The ``answer`` field is ``question key:version``."""
    key, _, version = request.form["answer"].rpartition(":")
    score = parse_points(request.form["score"], "The new score")
    submission_id = read_groups(get_course(), assignment).get_submission_id(student_id)
    with Gradebook(get_course()) as gradebook:
        store = actions.open_question(gradebook, assignment, key)
        marker, note = get_current_user().name, request.form["note"].replace("\r\n", "\n")
        actions.settle_regrade_request(store, marker, submission_id, version, score, note)
    flash(f"The request about {store.question.name} is settled. The feedback shows your note.", "success")
    return redirect(url_for("marking.show_student", student_id=student_id), 303)


@blueprint.get("/students/<student_id>/feedback/<notebook>")
def send_feedback(assignment: str, student_id: str, notebook: str) -> ResponseReturnValue:
    course = get_course()
    course_grades = CourseGrades(course)
    _require_grade(course_grades, assignment, student_id)
    if student_id not in update_pages(course_grades, assignment, [student_id]).updated_ids:
        abort(409, f"This work has no current feedback. Grade {assignment} first.")
    pages = {
        path.stem: path for path in course.get_directory("feedback", student_id, assignment).glob("*.html")
    }
    if notebook not in pages:
        abort(404, "There is no such notebook.")
    return send_sandboxed_page(pages[notebook].read_bytes())


def _require_grade(course_grades: CourseGrades, assignment: str, student_id: str) -> AssignmentGrade:
    for grade in course_grades.get_member_grades(assignment, student_id):
        if grade.student_id == student_id and grade.status is not GradingState.MISSING:
            return grade
    abort(404, f"That student has no work in {assignment}.")
