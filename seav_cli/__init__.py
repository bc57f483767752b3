"""Validity-aware grading of recorded jailbreak responses."""

__version__ = "0.1.0"
