"""From scored pairs to timelines, and the files and pages that they are read from and written to."""
