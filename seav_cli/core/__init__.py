"""Records, errors, questions and protocols that every other package shares."""
