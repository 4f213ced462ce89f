from importlib.util import find_spec

import numpy as np
import pytest
import timm
import torch
import toy
import transformers as hf
from commands import answers, error_of, run
from PIL import Image
from swapping import first_detections, first_frame, swapped
from tiny_encoders import FAMILIES, write_encoder

from mmcrmot.models.encoders.part_encoder import PARTS, PartEncoder
from mmcrmot.models.images import resize
from mmcrmot.models.runtime.samples import sample_pictures
from mmcrmot.ops.lighting import exposure_gain, scaled
from mmcrmot.registry import MODELS
from mmcrmot.structures.boxes import crop_box

DUAL = ["CLIP", "SigLIP", "SigLIP2 NaFlex"]
PRECISIONS = [torch.float32, torch.bfloat16, torch.float16]


def library_features(model, picture):
    """The picture has the model's size already, so that only its scaling is left to do."""
    picture, config = Image.fromarray(picture), hf.AutoConfig.from_pretrained(model)
    if config.model_type == "timm_wrapper":
        network = timm.create_model(f"local-dir:{model}", pretrained=True, num_classes=0).eval()
        settings = timm.data.resolve_model_data_config(network) | {"crop_pct": 1.0}
        features = network(timm.data.create_transform(**settings)(picture)[None])
    else:
        network = hf.AutoModel.from_pretrained(model, dtype=torch.float32)
        inputs = hf.AutoImageProcessor.from_pretrained(model)(picture, return_tensors="pt")
        outputs = getattr(network, "get_image_features", network)(**inputs)
        is_vit = config.model_type == "vit"
        features = outputs.last_hidden_state[:, 0] if is_vit else outputs.pooler_output
    return torch.nn.functional.normalize(features.flatten(), dim=0).detach().numpy()


def embedder(model, **settings):
    return dict(type="NetworkEmbedder", model=model, **settings)


@pytest.mark.parametrize("family", FAMILIES)
def test_an_embedder_gives_its_librarys_features(family, video, tmp_path):
    precision = PRECISIONS[FAMILIES.index(family) % 3]
    model = write_encoder(family, tmp_path / "model", precision)
    run(*swapped(video, tmp_path, embedder=embedder(model)))
    found, side = first_detections(tmp_path), 160 if "timm" in family else 64
    image = first_frame(video)
    crop = resize(scaled(crop_box(image, found.boxes[0]), exposure_gain(image)), side, side)
    wanted = library_features(model, crop)
    np.testing.assert_allclose(found.embedding("appearance")[0], wanted, atol=2e-3)


@pytest.mark.parametrize("family", ["ViT", "timm ViT", *DUAL])
def test_a_transformer_takes_another_size(family, tmp_path):
    model, crops = write_encoder(family, tmp_path / "model"), sample_pictures((30, 70))[:2]
    own, tall = (MODELS.build(embedder(model, size=size)).embed(crops) for size in (None, (32, 96)))
    assert own.shape == tall.shape and np.isfinite(tall).all() and not np.allclose(own, tall)


@pytest.mark.parametrize(("family", "precision"), list(zip(DUAL, PRECISIONS, strict=True)))
def test_a_dual_encoder_serves_the_default_scorer(family, precision, video, tmp_path):
    model = write_encoder(family, tmp_path / "model", precision)
    scorer = dict(encoder=dict(model=model, backend=None))
    run(*swapped(video, tmp_path, scorer=scorer), "--text", "a man in a red coat")
    assert "red coat" in answers(tmp_path / "out")["a man in a red coat"]["read_as"]

    encoder, (picture, *_) = PartEncoder(model), sample_pictures((64, 64))
    tokens = hf.CLIPTokenizer.from_pretrained(model)(
        ["a red coat"], padding="max_length", max_length=256, return_tensors="pt"
    )
    network = hf.AutoModel.from_pretrained(model, dtype=torch.float32)
    wanted = torch.nn.functional.normalize(
        network.get_text_features(tokens.input_ids).pooler_output
    )
    np.testing.assert_allclose(encoder.encode_texts(["A red coat"]), wanted.detach(), atol=1e-5)
    wanted = library_features(model, picture)
    np.testing.assert_allclose(encoder.encode_images([picture])[0], wanted, atol=1e-5)


def test_clips_parts_see_only_their_own_pixels(tmp_path):
    crop = np.full((120, 40, 3), 90, np.uint8)
    other = crop.copy()
    other[70:100] = toy.COLOURS["red"]
    encoder = PartEncoder(write_encoder("CLIP", tmp_path / "model"))
    first, second = encoder.encode_pairs([crop, other])["parts"]
    changed = np.abs(first - second).max(1) > 1e-4
    assert [part for part, flag in zip(PARTS, changed, strict=True) if flag] == ["whole", "legs"]


@pytest.mark.skipif(not find_spec("openvino"), reason="no OpenVINO")
def test_clip_runs_on_the_default_back_end(tmp_path):
    model, crops = write_encoder("CLIP", tmp_path / "model"), sample_pictures((30, 70))[:2]
    plain, fast = (PartEncoder(model, backend) for backend in (None, dict(type="OpenVINOBackend")))
    got, wanted = fast.encode_pairs(crops), plain.encode_pairs(crops)
    torch.testing.assert_close(got, wanted, atol=0.01, rtol=0)
    np.testing.assert_allclose(fast.encode_texts(["red"]), plain.encode_texts(["red"]), atol=0.01)


def test_a_bad_setting_gets_one_line(video, tmp_path):
    model = write_encoder("DINOv2", tmp_path / "model")
    for stages, cause in [
        (dict(embedder=embedder(model, size=(0, 64))), "a width and a height"),
        (dict(embedder=embedder(model, size=(8, 8))), "set the embedder's size"),
        (dict(scorer=dict(encoder=dict(model=model))), "such as SigLIP or CLIP"),
    ]:
        assert cause in error_of(*swapped(video, tmp_path, **stages))
