"""Small, randomly initialised models of the real classes, with a tokenizer trained on the sample corpus."""

from gdllm_core.corpora.sample import load_sample

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
VOCABULARY = 1200


def build_tokenizer(wraps):
    from tokenizers import ByteLevelBPETokenizer, processors
    from transformers import PreTrainedTokenizerFast

    bpe = ByteLevelBPETokenizer()
    texts = [document.text for document in load_sample().documents]
    bpe.train_from_iterator(texts, vocab_size=VOCABULARY, special_tokens=SPECIAL, show_progress=False)
    if wraps:
        bpe.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    names = dict(zip(["bos_token", "pad_token", "eos_token", "unk_token", "mask_token"], SPECIAL, strict=True))
    return PreTrainedTokenizerFast(tokenizer_object=bpe._tokenizer, **names)


def build_model(kind, folder):
    import torch
    from transformers import AutoConfig, AutoModel

    stack = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    halves = {"layers": 2, "attention_heads": 4, "ffn_dim": 64}
    shapes = {
        "roberta": stack,
        "llama": stack | {"num_key_value_heads": 2},
        "qwen2": stack | {"num_key_value_heads": 2},
        "bart": {"d_model": 32} | {f"{half}_{k}": v for half in ("encoder", "decoder") for k, v in halves.items()},
        "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 4},
    }
    tokens = {"vocab_size": VOCABULARY + 8, "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    config = AutoConfig.for_model(kind, max_position_embeddings=258, **tokens, **shapes[kind])
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    build_tokenizer(wraps=kind in ("roberta", "bart")).save_pretrained(folder)
    return folder
