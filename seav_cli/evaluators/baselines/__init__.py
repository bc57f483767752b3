"""The five evaluators that the paper compares SEAV with."""
