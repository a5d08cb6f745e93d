import pytest

from gdllm_core.corpora.brat_types import Uses, event_types
from gdllm_core.errors import InputError
from tests.core.corpora.written import causes, load, read, save, sentences

TEXT = "Zoë 😀\npaid 東京,\nthen picked it up on Monday."


def annotations(paid=6, picked=20):
    fragments = f"{picked} {picked + 6};{picked + 10} {picked + 12}"
    return f"T1\tEvent {paid} {paid + 4}\tpaid\nT2\tEvent {fragments}\tpicked up\nR1\tBefore Arg1:T1 Arg2:T2\t\n"


@pytest.mark.parametrize(
    ("text", "standoff"),
    [
        (TEXT.replace("\n", "\r\n"), annotations(7, 22)),
        (TEXT.replace("\n", "\r\n"), annotations().replace("\n", "\r\n")),
        (f"\ufeff{TEXT}", f"\ufeff{annotations()}"),
        (f"\ufeff{TEXT}", annotations(7, 21)),
        (TEXT, annotations(7, 21)),
        (f"\ufeff{TEXT}".replace("\n", "\r\n"), annotations(9, 24)),
    ],
    ids=["CR counted", "CR added later", "mark added later", "mark counted", "UTF-16 units", "all counted"],
)
def test_offsets_stay_right_however_they_were_counted(tmp_path, text, standoff):
    clean = read(save(tmp_path, {"a/d.txt": TEXT, "a/d.ann": annotations()}))
    assert sentences(clean) == ["paid BEFORE picked it up"]
    assert read(save(tmp_path, {"b/d.ann": standoff, "b/d.txt": text})).documents == clean.documents


SPANS = "T1\tPay 6 10\tpaid\nT2\tTake 20 26\tpicked\nT3\tDate 36 42\tMonday\nT4\tPerson 0 3\tZoë\n"


def test_entities_and_times_are_not_events(tmp_path):
    lines = "E1\tPay:T1 Agent:T4\nE2\tTake:T2\nE3\tDate:T3\nR1\tAFTER Arg2:T1 Arg1:E2\n*\tOVERLAP E2 E3\n"
    lines += "R2\tOwns Arg1:T4 Arg2:E1\nR3\tBEFORE Arg1:E1 Arg2:E9\nA1\tNegated E1\n#1\tAnnotatorNotes E1\tHm\n"
    corpus = read(save(tmp_path, {"d.ann": SPANS + lines, "d.txt": TEXT}))
    assert [(event.id, event.type) for event in corpus.documents[0].events] == [("E1", "Pay"), ("E2", "Take")]
    assert sentences(corpus) == ["picked AFTER paid"]
    assert causes(corpus) == [(9, "link to a time"), (10, "link to an entity"), (11, "dangling id")]


def test_plain_spans_are_events_if_relations_order_them_or_a_setting_names_them(tmp_path):
    lines = "R1\tBEFORE Arg1:T1 Arg2:T2\nR2\tAFTER Arg1:T3 Arg2:T1\n"
    save(tmp_path, {"d.ann": SPANS + lines, "d.txt": TEXT, "new.ann": "", "new.txt": "Not annotated yet."})
    assert sentences(read(tmp_path)) == ["paid BEFORE picked"]
    assert sentences(read(tmp_path, "files.event_types=pay,date")) == ["Monday AFTER paid"]


@pytest.mark.parametrize(
    ("standoff", "cause"),
    [
        (annotations(picked=21), "line 2: the span T2 does not match its text"),
        (annotations()[:-12], "line 3: not a whole brat annotation"),
        (annotations() + "T1\tEvent 0 3\tZoë", "line 4: the id 'T1' is used twice"),
    ],
)
def test_bad_annotations_name_their_line(tmp_path, standoff, cause):
    with pytest.raises(InputError, match=rf"d\.ann, {cause}"):
        read(save(tmp_path, {"d.ann": standoff, "d.txt": TEXT}))


def test_annotations_without_their_text_are_refused(tmp_path):
    with pytest.raises(InputError, match="one is missing"):
        read(save(tmp_path, {"d.ann": annotations()}))


def test_timeset_has_the_published_counts(real_corpora):
    corpus = load(real_corpora / "timeset/brat", "splits.rename.test=train", "splits.rename.dev=test")
    splits = corpus.summary()["splits"]
    assert [sum(split[name] for split in splits.values()) for name in ("documents", "events", "pairs")] == [
        118,
        802,
        706,
    ]
    assert [split["documents"] for split in splits.values()] == [85, 15, 18]


@pytest.mark.parametrize(
    ("uses", "events"),
    [
        (Uses(triggers={"Pay", "TIMEX3"}, arguments={"Drug"}, ordered={"Pay", "State", "Drug"}), {"Pay", "State"}),
        (Uses(ordered={"Pay", "EventTime", "NamedEntity"}, linked={"Drug"}), {"Pay"}),
        (Uses(linked={"State", "TIMEX3"}), {"State"}),
    ],
)
def test_which_types_are_events(uses, events):
    assert event_types({"Pay", "State", "Drug", "TIMEX3", "EventTime", "NamedEntity"}, uses) == events
