"""Where a text's sentences start, by English rules."""

import sentencex


def sentence_starts(text: str) -> list[int]:
    return [sentence["start_index"] for sentence in sentencex.get_sentence_boundaries("en", text)]
