"""The grading methods. Judge and search arrive as arguments."""
