import pytest

from gdllm_core.errors import InputError
from tests.core.corpora.written import causes, load, read, save, sentences

BODY = 'Zoë 😀 <EVENT eid="e1" class="STATE">paid</EVENT> &amp;\n<EVENT eid="e2"> left</EVENT>.'
INSTANCES = '<MAKEINSTANCE eventID="e1" eiid="ei2"/><MAKEINSTANCE eventID="e2" eiid="ei1"/>'


def link(source, target, label="BEFORE"):
    return f'<TLINK relType="{label}" eventInstanceID="{source}" relatedToEventInstance="{target}"/>'


CLEAN = f"<TimeML><TEXT>{BODY}</TEXT>{INSTANCES}{link('ei2', 'ei1')}</TimeML>"
PRODUCERS = {
    "no TEXT": f"<TimeML>\n<DOCID>d</DOCID><DCT><TIMEX3>1998</TIMEX3></DCT>\n{BODY}\n{link('e1', 'e2')}\n</TimeML>",
    "nested TEXT": CLEAN.replace("<TEXT>", "<DOC><SLUG>x</SLUG><TEXT><s>").replace("</TEXT>", "</s></TEXT></DOC>"),
    "eiid on the event": CLEAN.replace(INSTANCES, "").replace('"e1"', '"e1" eiid="ei2"').replace('"ei1"', '"e2"'),
    "undeclared instances": f"<TimeML><TEXT>{BODY}</TEXT>{link('ei1', 'ei2')}</TimeML>",
    "TempEval-1": f'<TempEval>{BODY}<TLINK eventID="e1" relatedToEvent="#e2" relType="before" task="C"/></TempEval>',
    "namespace": CLEAN.replace("<TimeML>", '<TimeML xmlns="urn:timeml">').replace("paid", "<lex>pa<!-- x -->id</lex>"),
    "both directions": CLEAN.replace("</TimeML>", link("ei1", "ei2", "AFTER") + "</TimeML>"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "standoff": '<Clinical><TEXT><![CDATA[Zoë 😀 paid &\n left.]]></TEXT><TAGS><EVENT id="e1" start="6" end="10" '
    'text="paid" type="STATE"/><EVENT id="e2" spans="14~18"/>'
    '<TLINK fromID="e1" toID="e2" type="BEFORE"/></TAGS></Clinical>',
}


@pytest.mark.parametrize("producer", PRODUCERS)
def test_every_producer_gives_the_same_document(tmp_path, producer):
    clean = read(save(tmp_path, {"a/d.tml": CLEAN}))
    assert sentences(clean) == ["paid BEFORE left"]
    assert read(save(tmp_path, {"b/d.xml": PRODUCERS[producer]})).documents == clean.documents


def test_each_skipped_item_has_its_line(tmp_path):
    lines = [
        '<TimeML><TITLE><EVENT eid="e0">Bill</EVENT></TITLE>',
        f'<TEXT>{BODY}<EVENT eid="e2">again</EVENT><TIMEX3 tid="t1">now</TIMEX3></TEXT>{INSTANCES}',
        '<TLINK relType="AFTER" eventInstanceID="ei1" relatedToTime="t1"/>',
        link("ei1", "ei9"),
        link("ei1", "e2"),
        link("e0", "e1"),
        link("ei1", "ei2", "NONE"),
        link("ei1", "ei2") + "</TimeML>",
    ]
    assert causes(read(save(tmp_path, {"d.tml": "\n".join(lines)}))) == [
        (1, "event outside TEXT"),
        (3, "duplicate event id"),
        (4, "link to a time"),
        (5, "dangling id"),
        (6, "self-link"),
        (7, "link to a skipped event"),
        (8, "conflicting labels"),
        (9, "conflicting labels"),
    ]


def test_an_external_entity_is_not_read(tmp_path):
    secret = save(tmp_path, {"secret": "hunter2"})
    declared = f'<!DOCTYPE TimeML [<!ENTITY x SYSTEM "{secret.as_uri()}">]>' + CLEAN.replace("Zoë", "&x;")
    with pytest.raises(InputError, match="External entities are never read") as error:
        read(save(tmp_path, {"d.tml": declared}))
    assert "hunter2" not in str(error.value)


def test_entities_that_multiply_are_refused(tmp_path):
    entities = '<!ENTITY a0 "ha">' + "".join(f'<!ENTITY a{i + 1} "' + f"&a{i};" * 10 + '">' for i in range(10))
    with pytest.raises(InputError, match="not well-formed"):
        read(save(tmp_path, {"d.tml": f"<!DOCTYPE TimeML [{entities}]>" + CLEAN.replace("Zoë", "&a10;")}))


def test_a_real_folder_accounts_for_every_link(real_corpora):
    corpus = load(real_corpora / "tbdense-timeml")
    splits, skipped = corpus.summary()["splits"], corpus.causes()
    assert [split["documents"] for split in splits.values()] == [22, 5, 9]
    pairs = sum(split["pairs"] for split in splits.values())
    assert pairs + skipped["conflicting labels"] + skipped["duplicate pair"] == 6613
    assert corpus.labels == load("tbdense").labels
