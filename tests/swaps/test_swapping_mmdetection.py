import os

import numpy as np
import pytest
import torch
from commands import error_of, run
from mmengine import DefaultScope
from swapping import first_detections, first_frame, swapped
from tiny_mmdet import write_zoo_files

from mmcrmot.errors import InputError
from mmcrmot.models.weights import read_checkpoint


def command(video, folder, files):
    return swapped(video, folder, detector=dict(_delete_=True, type="MMDetDetector", **files))


@pytest.mark.parametrize("version", [2, 3])
def test_zoo_files_give_mmdetections_boxes(version, video, tmp_path):
    from mmdet.apis import inference_detector, init_detector

    files = write_zoo_files(tmp_path, version)
    run(*command(video, tmp_path, files))
    with DefaultScope.overwrite_default_scope("mmdet"):
        network = init_detector(files["config"], palette="random", device="cpu")
        weights = torch.load(files["checkpoint"], weights_only=False)["state_dict"]
        network.load_state_dict(weights, strict=False)
        wanted = inference_detector(network, first_frame(video)[..., ::-1].copy()).pred_instances
    wanted = wanted[(wanted.labels == 1) & (wanted.scores >= 0.2)]
    assert len(wanted) > 3
    np.testing.assert_allclose(first_detections(tmp_path).boxes, wanted.bboxes, atol=0.01)


def test_the_old_format_gives_what_was_saved_and_runs_nothing(tmp_path):
    def saved(content):
        torch.save(content, tmp_path / "old.pth", _use_new_zipfile_serialization=False)
        return tmp_path / "old.pth"

    class Call:
        def __init__(self, *call):
            self.call = call

        def __reduce__(self):
            return self.call

    values = torch.randn(4, 6, generator=torch.Generator().manual_seed(0))
    views = [values.T, values[1:, ::2], values[:0], torch.empty(0), torch.nn.Parameter(values)]
    tensors = dict(enumerate([*views, values.half(), values.bfloat16(), values > 0, values.long()]))
    torch.testing.assert_close(read_checkpoint(saved(tensors)), tensors, rtol=0, atol=0)
    os.truncate(path := saved(tensors), path.stat().st_size - 4)
    with pytest.raises(InputError, match="damaged"):
        read_checkpoint(path)
    with pytest.raises(InputError, match="refused"):
        read_checkpoint(saved({"state_dict": Call(os.mkdir, (str(tmp_path / "made"),))}))
    read_checkpoint(saved({"log": Call(exec, (f"open({str(tmp_path / 'made')!r}, 'w')",))}))
    assert not (tmp_path / "made").exists()


def test_what_mmdetection_cannot_run_gets_one_line(video, tmp_path):
    files = write_zoo_files(tmp_path, 3, nms="soft_nms")
    assert "needs the full, compiled mmcv" in error_of(*command(video, tmp_path, files))
    with open(files["config"], "a") as config:
        config.write('model["backbone"] = dict(type="NoSuchNet")\n')
    assert "NoSuchNet" in error_of(*command(video, tmp_path, files))
