import ctypes
import gc
import json
import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import torch
from damage import DAMAGES
from tiny_hub import write_detr, write_siglip
from transformers import AutoImageProcessor, AutoModel, AutoModelForObjectDetection, AutoTokenizer

from mmcrmot.errors import InputError
from mmcrmot.models.detectors.transformers_detector import TransformersDetector
from mmcrmot.models.encoders.dual_encoder import DualEncoder
from mmcrmot.models.runtime.base import Network
from mmcrmot.models.runtime.openvino_backend import OpenVINOBackend
from mmcrmot.models.runtime.samples import sample_pictures
from mmcrmot.structures import Frame

needs_openvino = pytest.mark.skipif(not find_spec("openvino"), reason="no OpenVINO")
INT8, FLOAT = dict(type="OpenVINOBackend"), dict(type="OpenVINOBackend", int8=False)
CPU = torch.device("cpu")
TEXTS = ["A person in RED", "blue"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "mmcrmot"


@pytest.fixture(scope="module")
def detr(tmp_path_factory):
    return write_detr(tmp_path_factory.mktemp("detr"))


@pytest.fixture(scope="module")
def siglip(tmp_path_factory):
    return write_siglip(tmp_path_factory.mktemp("siglip"))


def frames():
    pictures = sample_pictures((160, 96), (64, 224), (33, 20))[:3]
    return [Frame(0, number, picture) for number, picture in enumerate(pictures)]


def boxes(model, backend, device="cpu", **options):
    options |= {"min_score": -1, "max_upscale": 1.5}
    detector = TransformersDetector(model, backend=backend, **options).to(device)
    return np.concatenate([found.boxes for found in detector.detect(frames())])


def vectors(model, backend, device="cpu"):
    encoder = DualEncoder(model, backend).to(device)
    crops = [frame.image for frame in frames()]
    return np.concatenate([encoder.encode_images(crops), encoder.encode_texts(TEXTS)])


def network_of(module, model, samples):
    return Network(model, "test", lambda: module, lambda: samples)


def test_detections_are_those_of_transformers(detr):
    frame = frames()[0]
    processor = AutoImageProcessor.from_pretrained(detr)
    with torch.no_grad():
        inputs = processor(images=frame.image, do_resize=False, return_tensors="pt")
        outputs = AutoModelForObjectDetection.from_pretrained(detr)(**inputs)
    (wanted,) = processor.post_process_object_detection(outputs, 0, [frame.image.shape[:2]])
    for label, target in enumerate(["car", "person"]):
        (found,) = TransformersDetector(detr, target, max_upscale=1, min_score=0).detect([frame])
        rows = wanted["labels"] == label
        np.testing.assert_allclose(found.boxes, wanted["boxes"][rows], atol=0.01)
        np.testing.assert_allclose(found.scores, wanted["scores"][rows], atol=1e-4)


def test_sentences_are_read_as_by_transformers(siglip):
    tokenizer = AutoTokenizer.from_pretrained(siglip)
    tokens = tokenizer(TEXTS, padding="max_length", max_length=16, return_tensors="pt").input_ids
    with torch.no_grad():
        wanted = AutoModel.from_pretrained(siglip).get_text_features(tokens).pooler_output
    encoder = DualEncoder(siglip)
    wanted = torch.nn.functional.normalize(wanted)
    np.testing.assert_allclose(encoder.encode_texts(TEXTS), wanted, atol=1e-5)
    with pytest.raises(InputError, match="at most 16"):
        encoder.encode_texts(["red " * 15])


@needs_openvino
def test_openvino_finds_the_same_boxes_at_any_size(detr):
    wanted = boxes(detr, None)
    np.testing.assert_allclose(boxes(detr, FLOAT), wanted, atol=0.05)
    assert 1e-3 < np.abs(boxes(detr, INT8) - wanted).mean() < 2


@needs_openvino
def test_a_canvas_changes_only_inputs_that_are_smaller(detr):
    np.testing.assert_array_equal(boxes(detr, None, canvas=(32, 32)), boxes(detr, None))
    # It is converted on inputs larger than this canvas, and then run on smaller ones.
    wanted = boxes(detr, None, canvas=(192, 192))
    np.testing.assert_allclose(boxes(detr, FLOAT, canvas=(192, 192)), wanted, atol=0.05)
    assert not np.allclose(wanted[0], boxes(detr, None)[0], atol=1)


@needs_openvino
def test_int8_vectors_are_close_and_repeatable(siglip, cache):
    rounded = vectors(siglip, INT8)
    assert (np.linalg.norm(rounded - vectors(siglip, None), axis=1) > 1e-3).all()
    assert (np.sum(rounded * vectors(siglip, None), axis=1) > 0.998).all()
    for path in cache.glob("openvino/*.xml"):
        path.unlink()
    np.testing.assert_array_equal(vectors(siglip, INT8), rounded)


@needs_openvino
def test_a_damaged_file_in_the_cache_is_made_again(tmp_path, cache):
    model = write_siglip(tmp_path / "model", width=8)

    def run():
        encoder = DualEncoder(model, FLOAT)
        return [encoder.encode_texts(TEXTS), encoder.encode_fixed_texts(TEXTS)]

    wanted = run()
    files = [path for path in sorted(cache.glob("*/*")) if path.suffix != ".lock"]
    assert {path.suffix for path in files} == {".xml", ".bin", ".npy", ".json", ".crc32"}
    for turn, path in enumerate(files):
        DAMAGES[turn % len(DAMAGES)](path)
        damaged = path.read_bytes()
        np.testing.assert_array_equal(run(), wanted)
        assert path.read_bytes() != damaged


@needs_openvino
def test_the_largest_integer_products_do_not_saturate(detr):
    class Sum(torch.nn.Conv2d):
        def forward(self, features):
            return (super().forward(features),)

    module = Sum(64, 16, 1, bias=False)
    torch.nn.init.ones_(module.weight)
    samples = [np.ones((64, 8, 8), np.float32)] * 2
    forward = OpenVINOBackend().load(network_of(module, detr, samples), CPU)
    np.testing.assert_allclose(forward(1.5 * samples[0][None])[0], 1.5 * 64, rtol=0.01)


@needs_openvino
def test_a_network_that_traces_wrongly_is_refused(detr, cache):
    class KeepsItsFirstBranch(torch.nn.Module):
        def forward(self, values):
            return (values * (2 if values.shape[1] < 6 else 3),)

    samples = [np.ones(length, np.float32) for length in (3, 9)]
    with pytest.raises(InputError, match="backend to None") as refusal:
        OpenVINOBackend().load(network_of(KeepsItsFirstBranch(), detr, samples), CPU)
    assert "computes something else" in str(refusal.value.__cause__)
    assert not list(cache.glob("openvino/*.xml"))


@needs_openvino
def test_fingerprints_tell_back_ends_apart_but_let_an_index_travel(detr, siglip):
    for stage, model in (TransformersDetector, detr), (DualEncoder, siglip):
        assert len({stage(model, backend=b).fingerprint() for b in (None, FLOAT, INT8)}) == 3
    detector, encoder = TransformersDetector(detr, backend=INT8), DualEncoder(siglip, INT8)
    on_cpu = detector.fingerprint(), encoder.fingerprint()
    assert detector.to("meta").fingerprint() != on_cpu[0]
    assert encoder.to("meta").fingerprint() == on_cpu[1]


def test_pytorch_serves_where_openvino_is_absent(detr, monkeypatch):
    monkeypatch.setitem(sys.modules, "openvino", None)
    np.testing.assert_array_equal(boxes(detr, INT8), boxes(detr, None))


WITHOUT_SOCKETS = """
import json, sys

def refuse(event, arguments):
    if event.startswith(("socket.connect", "socket.send", "socket.getaddr", "socket.gethostby")):
        print("tried", event, flush=True)
        raise OSError("no network")

sys.addaudithook(refuse)
import numpy as np
from mmcrmot.models.detectors.transformers_detector import TransformersDetector
from mmcrmot.models.encoders.dual_encoder import DualEncoder
from mmcrmot.structures import Frame

backend, image = dict(type="OpenVINOBackend"), np.full((64, 96, 3), 90, np.uint8)
(found,) = TransformersDetector(sys.argv[1], min_score=-1, backend=backend).detect(
    [Frame(0, 1, image)]
)
encoder = DualEncoder(sys.argv[2], backend)
similarity = encoder.encode_images([image]) @ encoder.encode_texts(["red"]).T
# MMEngine imports the top of transformers, for an optimiser. Its models take the seconds.
watched = ("transformers.modeling_utils", "openvino_telemetry")
loaded = [name for name in watched if sys.modules.get(name)]
print(json.dumps({"result": [found.boxes.tolist(), similarity.item()], "loaded": loaded}))
"""


@needs_openvino
def test_two_first_runs_at_once_and_a_warm_one_tell_nobody(detr, siglip, cache, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    # A bare environment, because the telemetry would keep quiet by itself where CI is set.
    environment = {name: os.environ[name] for name in ("PATH", "XDG_CACHE_HOME")}
    environment |= {"HOME": str(home), "OMP_NUM_THREADS": "1"}

    def run(count):
        command = [sys.executable, "-c", WITHOUT_SOCKETS, detr, siglip]
        runs = [
            subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
            for _ in range(count)
        ]
        printed = [each.communicate()[0] for each in runs]
        assert not any(each.returncode for each in runs) and "tried" not in "".join(printed)
        return list(map(json.loads, printed))

    (first, second), (warm,) = run(2), run(1)
    assert first["result"] == second["result"] == warm["result"]
    assert "openvino_telemetry" not in first["loaded"] + second["loaded"]
    assert warm["loaded"] == []
    assert not list(home.iterdir())
    kept = sorted(path.suffix for path in (cache / "openvino").iterdir() if path.suffix != ".lock")
    assert kept == [".bin"] * 3 + [".crc32"] * 3 + [".xml"] * 3


@pytest.mark.cuda
def test_cuda_agrees_with_the_cpu(detr, siglip, cache):
    assert np.abs(boxes(detr, INT8, "cuda") - boxes(detr, None)).mean() < 1
    assert (np.sum(vectors(siglip, INT8, "cuda") * vectors(siglip, None), axis=1) > 0.999).all()
    assert not (cache / "openvino").exists()


@needs_openvino
@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's signal stack")
def test_loading_and_freeing_networks_leaves_the_signal_stack_alone(detr):
    def signal_stack():
        described = (ctypes.c_size_t * 3)()
        ctypes.CDLL(None).sigaltstack(None, described)
        return described[0]

    first, second = (TransformersDetector(detr, backend=FLOAT) for _ in range(2))
    first.detect(frames())
    in_use = signal_stack()
    second.detect(frames())
    assert signal_stack() == in_use
    del first, second
    gc.collect()
    assert signal_stack() == in_use
