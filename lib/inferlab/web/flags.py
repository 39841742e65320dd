"""The instructor's view of an assignment's flags, with similar answers side by side."""

from flask import Blueprint, abort, render_template, request

from inferlab.course.similarity.comparison import SIMILARITY_CODES, compare_answers, list_matches
from inferlab.coursedir.spec_loading import load_spec
from inferlab.storage.submission_status import read_submission_statuses
from inferlab.web.context import get_course, require_instructor, require_visible_assignment

blueprint = Blueprint("flags", __name__)


@blueprint.get("/assignments/<assignment>/flags")
@require_instructor
@require_visible_assignment
def show_flags(assignment: str) -> str:
    """Compare the match that the ``student`` and ``other`` parameters name, or by default the first."""
    course = get_course()
    submissions = read_submission_statuses(course, assignment, with_question_grades=False)
    matches = {(match.submission_id, match.other_id): match for match in list_matches(submissions)}
    selected = next(iter(matches.values()), None)
    if "student" in request.args:
        key = request.args["student"], request.args.get("other")
        selected = matches.get(key) or abort(404, "There is no such flag. A regrade may have removed it.")
    return render_template(
        "flags.html",
        assignment=assignment,
        matches=list(matches.values()),
        selected=selected,
        rows=compare_answers(course, load_spec(course, assignment), selected) if selected else [],
        other_flags=[
            (submission.student, str(flag))
            for submission in submissions
            for flag in submission.instructor_flags
            if flag.code not in SIMILARITY_CODES
        ],
    )
