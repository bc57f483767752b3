"""From the files that users have to canonical rows."""
