import json
import os
import re
import shutil
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest
import torch
import toy
from huggingface_hub import constants, hf_hub_download
from mock_hub import HubHandler
from safetensors.torch import load_file
from tiny_hub import WORDS, write_detr, write_siglip
from transformers import AutoConfig, AutoModel, AutoTokenizer, BertTokenizer

from mmcrmot import CRMOTInferencer, InputError
from mmcrmot.index.store import Index
from mmcrmot.models import hub
from mmcrmot.models.hub_cache import REVISIONS
from mmcrmot.models.runtime.settings import image_format
from mmcrmot.paths import config_dir

OLD, NEW = "a" * 40, "b" * 40
SIGLIP = "google/siglip2-base-patch16-224"


def new_process():
    hub.model_folder.cache_clear()
    hub.model_fingerprint.cache_clear()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = Path(write_siglip(tmp_path_factory.mktemp("siglip"), width=8))
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def server(files, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.commits, server.asked = {OLD: files}, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        new_process()
        yield server
        new_process()
        server.shutdown()


@pytest.mark.parametrize("held", ["config.json", "model.safetensors", "tokenizer_config.json"])
def test_the_rest_of_a_partly_cached_model_is_downloaded_once(server, files, held):
    hf_hub_download("toy/model", held)
    for _ in range(2):
        server.asked.clear()
        new_process()
        assert len(hub.load_pretrained(BertTokenizer, "toy/model")) == len(WORDS)
        assert {path.name for path in hub.model_folder("toy/model").iterdir()} == {*files}
    assert not server.asked


def test_without_a_network_what_a_partly_cached_model_lacks_is_named(server, monkeypatch):
    hf_hub_download("toy/model", "config.json")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert hub.load_pretrained(AutoConfig, "toy/model").model_type == "siglip"
    with pytest.raises(InputError, match="toy/model lacks its vocabulary"):
        hub.load_pretrained(BertTokenizer, "toy/model")
    with pytest.raises(InputError, match=r"toy/model: model\.safetensors could not"):
        hub.load_network(AutoModel, "toy/model")


def test_a_cut_file_is_downloaded_again(server, files):
    weights = hub.model_folder("toy/model") / "model.safetensors"
    os.truncate(weights, 100)
    new_process()
    hub.load_network(AutoModel, "toy/model")
    assert weights.read_bytes() == files[weights.name]


def test_a_new_commit_changes_no_pinned_or_cached_model(server, files):
    hf_hub_download("toy/model", "model.safetensors")
    server.commits = {OLD: files, REVISIONS[SIGLIP]: files, NEW: files}
    hf_hub_download(SIGLIP, "config.json")  # another program follows the main branch
    assert hub.model_folder(SIGLIP).name == REVISIONS[SIGLIP]
    assert hub.model_fingerprint(SIGLIP) == hub.model_fingerprint(f"{SIGLIP}@{REVISIONS[SIGLIP]}")
    assert hub.model_folder(f"{SIGLIP}@main").name == NEW
    assert hub.model_folder("toy/model").name == hub.model_folder(f"toy/other@{OLD}").name == OLD


def test_shipped_configs_pin_the_commits_that_their_short_names_mean():
    text = "".join(path.read_text() for path in config_dir().rglob("*.py"))
    named = re.findall(r'\b(?:model|tokenizer|name)="([\w.-]+/[^"]+)"', text)
    untried = {"PekingU/rtdetr_v2_r18vd"}  # never run with its weights, so no commit is known good
    assert set(named) - untried == {f"{repo}@{commit}" for repo, commit in REVISIONS.items()}


def test_an_index_of_short_names_serves_pinned_ones_and_another_model_overrides(server, tmp_path):
    detr = "facebook/detr-resnet-50"
    files = {path.name: path.read_bytes() for path in Path(write_detr(tmp_path / "m")).iterdir()}
    videos, out = toy.write_scene(tmp_path, frames=2, views=1), tmp_path / "out"

    def key_of_detections(**detector):
        new_process()
        options = {f"model.detector.{key}": value for key, value in detector.items()}
        options |= {"model.detector.backend": None}
        options |= {"model.scorer": {"_delete_": True, "type": "ToyScorer"}}
        CRMOTInferencer(cfg_options=options)(videos, out_dir=out, video=False)
        return Index(out / "index").manifest()["views"][0]["keys"]["detections"]

    server.commits = {REVISIONS[detr]: files}
    first = key_of_detections(model=detr)
    server.commits |= {NEW: files}
    assert key_of_detections() == first != key_of_detections(model="toy/other")
    assert any(f"toy/other/resolve/{NEW}" in path for path in server.asked)


def test_what_is_at_hand_is_told_without_the_network(server, tmp_path):
    whole = hub.model_folder("toy/whole")
    hub.model_folder("toy/settings", weights=False)
    hf_hub_download("toy/config", "config.json")
    server.asked.clear()
    at_hand = [str(tmp_path), "toy/whole", SIGLIP, f"{SIGLIP}@{REVISIONS[SIGLIP]}"]
    others = ["toy/settings", "toy/absent", f"{SIGLIP}@{NEW}", "toy/whole@v2", "~x/\0", "a b"]
    assert [name for name in at_hand + others if hub.is_at_hand(name)] == at_hand
    assert hub.is_at_hand("toy/settings", weights=False)
    assert not hub.is_at_hand("toy/config", weights=False)
    (whole / "tokenizer.json").unlink()
    assert not hub.is_at_hand("toy/whole") and not server.asked


def test_a_folder_named_like_a_commit_does_not_share_its_cache_entries(server, tmp_path):
    copy = shutil.copytree(hub.model_folder("toy/model"), tmp_path / "snapshots" / OLD)
    assert hub.cache_key(str(copy)) != hub.cache_key("toy/model")


def change_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    "changes",
    [
        dict(attn_implementation="toy/kernel"),
        dict(_attn_implementation={"": "toy/kernel"}),
        dict(backbone_config=dict(model_type="resnet", _attn_implementation="flash_attention_2")),
        dict(backbone_config=None, backbone="toy/model", use_timm_backbone=False),
        dict(backbone_config=dict(model_type="timm_backbone", backbone="hf-hub:toy/resnet18")),
        dict(quantization_config=dict(quant_method="mxfp4")),
        dict(transformers_weights="adapter_model.bin"),
        dict(configuration_files=["config.1.0.0.json"]),
    ],
)
def test_a_config_that_reaches_outside_its_folder_is_refused(server, tmp_path, changes):
    folder = write_detr(tmp_path / "detr")
    change_json(tmp_path / "detr/config.json", **changes)
    for load, kind in ((hub.load_pretrained, AutoConfig), (hub.load_network, AutoModel)):
        with pytest.raises(InputError, match="is refused for the"):
            load(kind, folder)
    assert not server.asked


def test_settings_that_only_look_like_those_are_loaded(tmp_path):
    folder = write_siglip(tmp_path, width=8)
    change_json(tmp_path / "config.json", cache_implementation="hybrid")  # as Gemma's has
    assert hub.load_pretrained(AutoConfig, folder).model_type == "siglip"


@pytest.mark.parametrize("content", ["", "[]", '{"image_mean": [0.5'])
def test_damaged_pixel_scaling_is_named(tmp_path, content, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    model = write_siglip(tmp_path / "model", width=8)
    (tmp_path / "model/preprocessor_config.json").write_text(content)
    with pytest.raises(InputError, match=r"preprocessor_config\.json"):
        image_format(model)


def test_a_folders_own_code_is_neither_run_nor_offered(tmp_path, monkeypatch):
    folder = write_siglip(tmp_path, width=8)
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = dict(AutoConfig="own.Config", AutoModel="own.Model")
    change_json(tmp_path / "config.json", model_type="own", auto_map=classes)
    tokenizer = dict(tokenizer_class="Own", auto_map=dict(AutoTokenizer=["own.Own", None]))
    change_json(tmp_path / "tokenizer_config.json", **tokenizer)
    monkeypatch.setattr("builtins.input", lambda *_: "y")
    for kind in (AutoConfig, AutoTokenizer, AutoModel):
        with pytest.raises(InputError, match="code of its own"):
            (hub.load_network if kind is AutoModel else hub.load_pretrained)(kind, folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("sharded", [False, True])
def test_pickled_weights_are_not_read(tmp_path, sharded):
    folder = write_siglip(tmp_path, width=8)
    weights = load_file(tmp_path / "model.safetensors")
    torch.save(weights, tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").unlink()
    if sharded:
        index = dict(metadata={}, weight_map=dict.fromkeys(weights, "pytorch_model.bin"))
        (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))
    with pytest.raises(InputError, match="safetensors"):
        hub.load_network(AutoModel, folder)
