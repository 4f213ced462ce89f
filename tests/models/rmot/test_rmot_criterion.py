import torch
from mmengine.structures import InstanceData
from tiny_rmot import restless_model

from mmcrmot.structures.clips import ClipSample


def test_an_unjudged_object_adds_nothing_to_the_referring_loss(tmp_path):
    model, clip = restless_model(tmp_path, "transrmot_refer-kitti"), torch.randn(1, 3, 64, 64)

    @torch.no_grad()
    def loss(referred, judged):
        objects = InstanceData(
            bboxes=torch.tensor([[0.3, 0.5, 0.2, 0.6], [0.7, 0.5, 0.2, 0.6]]),
            frame_ids=torch.tensor([0, 0]),
            instances_id=torch.tensor([0, 1]),
            referred=torch.tensor([True, referred]),
            judged=torch.tensor([True, judged]),
        )
        return model.loss([clip], [ClipSample(text="red", gt_instances=objects)])["loss_refer"]

    assert 0 < loss(False, judged=False) == loss(True, judged=False) < loss(False, judged=True)
