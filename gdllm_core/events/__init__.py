"""Finding the events in a text, and choosing which pairs of them to score."""
