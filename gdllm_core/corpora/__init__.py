"""Reading, checking and writing corpora."""
