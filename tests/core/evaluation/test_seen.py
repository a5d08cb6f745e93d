from dataclasses import replace

import numpy as np
import pytest

from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.documents import Document, Relation
from gdllm_core.evaluation.seen import SeenTexts


def prose(seed, words=300, letters="abcdefghijklmnop"):
    return " ".join(map("".join, np.random.default_rng(seed).choice(list(letters), (words, 5)).tolist())) + "."


def labelled(text, split="train"):
    return Document("d", text, (), (Relation("a", "b", "BEFORE"),), split)


@pytest.mark.parametrize("letters", ["abcdefghijklmnopé", "時間順序事件前後同時"])
def test_copies_are_known_from_a_file_that_holds_no_text(letters, tmp_path):
    text = prose(0, letters=letters)
    SeenTexts.of([labelled(text), labelled("She paid, then left.", "dev")]).save(tmp_path / "seen.json")
    seen = SeenTexts.load(tmp_path / "seen.json")

    copies = [text.upper().replace(" ", " ,\r\n"), f"WIRE 0042 {prose(1, 40)}\n{text}", text[300:1200]]
    assert all(labelled(copy) in seen for copy in [*copies, "SHE PAID , THEN LEFT ."])
    others = [prose(2, letters=letters), f"{text[:400]} {prose(3, letters=letters)}", "She left, then paid.", ""]
    assert not any(labelled(other) in seen for other in others)
    assert "paid" not in (stored := (tmp_path / "seen.json").read_text()) and text[:12] not in stored


def test_test_documents_and_those_without_pairs_were_not_seen():
    documents = [labelled(prose(0), "test"), replace(labelled(prose(1)), relations=())]
    assert not any(document in SeenTexts.of(documents) for document in documents)


def test_a_copy_is_found_among_many_texts_with_the_same_boilerplate():
    notes = [f"{prose(0, 80)} {prose(seed, 80)}" for seed in range(1, 202)]
    seen = SeenTexts.of(map(labelled, notes[:-1]))
    assert labelled(f"Ward 7. {notes[-2]}") in seen and labelled(notes[-1]) not in seen


def test_matres_trains_on_all_but_one_of_tbdenses_documents(real_corpora):
    matres = load_corpus("matres")
    seen, ids = SeenTexts.of(matres.documents), {document.id for document in matres.documents}
    with_header = [replace(d, text=f"{d.id} NEWS STORY\n{d.text}") for d in load_corpus("tbdense").documents]
    assert [d.id for d in with_header if d not in seen] == [d.id for d in with_header if d.id not in ids]
    assert sum(document in seen for document in with_header) == 35
    assert not any(document in seen for document in matres.split("test"))
