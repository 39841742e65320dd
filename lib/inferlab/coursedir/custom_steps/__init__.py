"""A course's own nbgrader preprocessors and feedback template. Only ``chains`` avoids importing nbgrader."""
