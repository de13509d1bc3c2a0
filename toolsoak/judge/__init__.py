"""A model that answers the grader's questions."""
