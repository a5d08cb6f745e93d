import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from gdllm_core.errors import InputError
from gdllm_core.labels import LabelSet
from gdllm_core.language.hub import resolve_backbone
from gdllm_core.language.settings import HardwareSettings
from gdllm_core.monitor import Monitor
from gdllm_core.zero_shot.likelihood import label_likelihoods

LABELS = LabelSet(("the", "the river", "a storm"))
TEXTS = ["Which came first? She paid, then left.", "Which came first? Rain </s> fell.", "Why?"]
CHAT = "<s>{{ messages[0].content }}</s>reply\n"


def likelihoods(folder):
    hardware = HardwareSettings(precision="fp32", batch_tokens=40)
    return label_likelihoods(TEXTS, LABELS, resolve_backbone(str(folder)), hardware, torch.device("cpu"), Monitor())


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_likelihoods_equal_those_of_the_stock_model_on_each_whole_reply(kind, tiny_model, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(tiny_model(kind), chat_template=CHAT)
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(tiny_model(kind), initializer_range=0.2)).eval()
    for part in (tokenizer, model):
        part.save_pretrained(tmp_path)

    def log_likelihood(text, reply):
        question = [0, *tokenizer.encode(text, split_special_tokens=True), *tokenizer.encode("</s>reply")]
        answer = tokenizer.encode(reply)
        following = model(torch.tensor([question + answer])).logits[0, len(question) - 1 : -1].log_softmax(dim=1)
        return following[range(len(answer)), answer].sum().item()

    expected = torch.tensor([[log_likelihood(text, r) for r in ("the</s>", "the river", "a storm")] for text in TEXTS])
    np.testing.assert_allclose(np.log(likelihoods(tmp_path)), expected.log_softmax(dim=1), atol=1e-4)


def test_a_model_that_cannot_reply_is_refused(tiny_model):
    with pytest.raises(InputError, match=r"not a decoder|incomplete"):
        likelihoods(tiny_model("roberta"))
