"""The instructor's page for one assignment, and the jobs that release, collect and grade it."""

import shutil
from functools import partial

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from inferlab.course.assignment_grades import CourseGrades
from inferlab.course.progress import get_assignment_progress
from inferlab.lms import archive
from inferlab.web.background import tasks
from inferlab.web.background.job_pages import require_job, save_upload, start_job
from inferlab.web.background.jobs import Job, JobInfo, create_job, list_jobs
from inferlab.web.context import get_course, require_instructor, require_visible_assignment

blueprint = Blueprint("assignments", __name__, url_prefix="/assignments/<assignment>")

MATCH_FIELD_PREFIX = "match:"


@blueprint.get("")
@require_instructor
@require_visible_assignment
def show_assignment(assignment: str) -> str:
    course_grades = CourseGrades(get_course(), with_question_grades=False)
    progress = get_assignment_progress(course_grades, assignment)
    return render_template(
        "assignment.html",
        assignment=assignment,
        progress=progress,
        grades=course_grades.get_grades(assignment) if progress.is_collected else [],
        students=course_grades.registry.by_id,
        is_imported=assignment in course_grades.imported_scores,
        warnings=course_grades.list_warnings([assignment]),
        max_megabytes=archive.MAX_MEGABYTES,
    )


@blueprint.post("/release")
@require_instructor
@require_visible_assignment
def start_release(assignment: str) -> ResponseReturnValue:
    info = JobInfo(f"Release {assignment}", "release", assignment)
    return start_job(info, partial(tasks.run_release, assignment=assignment))


@blueprint.post("/collect")
@require_instructor
@require_visible_assignment
def start_collect(assignment: str) -> ResponseReturnValue:
    job = create_job(get_course())
    if save_upload(job, "download") is None:
        abort(422, "Choose the zip that the LMS downloaded.")
    save_upload(job, "roster")
    return _start_collect_job(assignment, job, {})


@blueprint.post("/match/<job_id>")
@require_instructor
@require_visible_assignment
def match_uploads(assignment: str, job_id: str) -> ResponseReturnValue:
    """Collect the uploads of ``job_id`` again, with the students that the form assigns."""
    previous_job, info = require_job(job_id)
    if info.assignment != assignment or not previous_job.upload_directory.is_dir():
        abort(404, f"That job has no unmatched work of {assignment}.")
    matches = {
        name.removeprefix(MATCH_FIELD_PREFIX): student_id.strip()
        for name, student_id in request.form.items()
        if name.startswith(MATCH_FIELD_PREFIX) and student_id.strip()
    }
    job = create_job(get_course())
    shutil.copytree(previous_job.upload_directory, job.upload_directory)
    return _start_collect_job(assignment, job, matches)


@blueprint.post("/times")
@require_instructor
@require_visible_assignment
def start_time_import(assignment: str) -> ResponseReturnValue:
    job = create_job(get_course())
    table = save_upload(job, "table") or abort(422, "Choose a table of submission times.")
    title = request.form.get("column", "").strip() or None
    task = partial(tasks.run_time_import, assignment=assignment, table=table, title=title)
    return start_job(JobInfo(f"Import times for {assignment}", "collect", assignment), task, job)


@blueprint.post("/grade")
@require_instructor
@require_visible_assignment
def start_grading(assignment: str) -> ResponseReturnValue:
    info = JobInfo(f"Grade {assignment}", "grade", assignment)
    task = partial(tasks.run_grade, assignment=assignment, force="force" in request.form)
    running_jobs = (job for job in list_jobs(get_course()) if job.read_info() == info and job.is_running())
    return start_job(info, task, next(running_jobs, None))  # a second click joins the first one's job


def _start_collect_job(assignment: str, job: Job, matches: dict[str, str]) -> ResponseReturnValue:
    task = partial(
        tasks.run_collect,
        assignment=assignment,
        download=next(job.upload_directory.glob("download/*")),
        roster=next(job.upload_directory.glob("roster/*"), None),
        matches=matches,
    )
    return start_job(JobInfo(f"Collect {assignment}", "collect", assignment), task, job)
