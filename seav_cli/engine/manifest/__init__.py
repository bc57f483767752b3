"""What a run records of how it is graded, and what may change when it is reopened."""
