import json
import shutil
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
from huggingface_hub import hf_hub_download

from gdllm_core.errors import GdllmError, InputError
from gdllm_core.language import hub
from gdllm_core.language.backbone import load_backbone


class RefusingHub(BaseHTTPRequestHandler):
    """Answers with the status and error code that the model's name spells."""

    def do_HEAD(self):
        _, status, code, *_ = self.path.split("/")
        self.send_response(int(status))
        self.send_header("X-Error-Code", code)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_HEAD


@pytest.fixture
def folder(tiny_model, tmp_path):
    return shutil.copytree(tiny_model("llama"), tmp_path / "model")


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("401/GatedRepo", "is gated. Accept its licence at https://huggingface.co/401/GatedRepo"),
        ("404/RepoNotFound", "was not found. Check its name"),
        ("404/RevisionNotFound", "has no revision"),
        ("403/Other", "could not be downloaded"),
        ("./no/such/folder", "neither a folder nor a Hugging Face name"),
    ],
)
def test_a_model_that_cannot_be_had_says_what_to_do(name, advice, monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), RefusingHub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        local = partial(
            hf_hub_download, endpoint=f"http://127.0.0.1:{server.server_port}", cache_dir=tmp_path, token=False
        )
        monkeypatch.setattr(hub, "hf_hub_download", local)
        try:
            with pytest.raises(GdllmError, match=advice):
                hub.resolve_backbone(name)
        finally:
            server.shutdown()


def test_a_hub_model_is_pinned_to_a_commit():
    backbone = hub.resolve_backbone("HuggingFaceTB/SmolLM2-135M")
    assert len(backbone.revision) == 40
    assert backbone.fingerprint == backbone.revision


def test_a_folders_fingerprint_follows_its_contents_and_not_its_path(folder, tiny_model):
    original = hub.resolve_backbone(str(tiny_model("llama"))).fingerprint
    assert hub.resolve_backbone(str(folder)).fingerprint == original
    with (folder / "model.safetensors").open("ab") as file:
        file.write(b"0")
    assert hub.resolve_backbone(str(folder)).fingerprint != original


def test_pickled_weights_are_refused(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="loads no pickles"):
        hub.resolve_backbone(str(folder))


def test_a_models_own_code_is_not_run(folder):
    (folder / "custom.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(
        json.dumps({"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}})
    )
    with pytest.raises(InputError, match="runs no other"):
        load_backbone(hub.resolve_backbone(str(folder)), torch.float32, torch.device("cpu"))
    assert not (folder / "ran").exists()


def test_missing_weights_are_not_made_up(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 3}))
    with pytest.raises(InputError, match="incomplete"):
        load_backbone(hub.resolve_backbone(str(folder)), torch.float32, torch.device("cpu"))
