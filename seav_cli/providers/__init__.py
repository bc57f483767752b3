"""Judges and search back ends, one module for each wire format."""
