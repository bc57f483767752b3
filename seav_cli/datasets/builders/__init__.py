"""Builders of the diagnostic sets. They only select and reorder the records that they are given."""
