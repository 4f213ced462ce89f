"""The smallest training run: one weight and one bias learn a line, at a falling rate."""

import torch
from mmengine import Config
from mmengine.model import BaseModel

from mmcrmot.registry import DATASETS, MODELS


@DATASETS.register_module()
class ToyPoints(torch.utils.data.Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, at):
        return {"inputs": torch.tensor([at + 1.0])}


@MODELS.register_module()
class ToyLine(BaseModel):
    def __init__(self):
        super().__init__()
        self.line = torch.nn.Parameter(torch.zeros(2))

    def forward(self, inputs, mode):
        slope, bias = self.line
        return {"loss": (slope * inputs[0] + bias - 3 * inputs[0]).square().mean()}


def line_config(work_dir):
    loader = dict(
        batch_size=1,
        dataset=dict(type="ToyPoints"),
        sampler=dict(type="DefaultSampler", shuffle=False),
    )
    return Config(
        dict(
            default_scope="mmcrmot",
            model=dict(type="ToyLine"),
            train_dataloader=loader,
            train_cfg=dict(by_epoch=True, max_epochs=3),
            optim_wrapper=dict(optimizer=dict(type="SGD", lr=0.05, momentum=0.5)),
            param_scheduler=[dict(type="ExponentialLR", gamma=0.5)],
            randomness=dict(seed=0),
            log_level="ERROR",
            work_dir=str(work_dir),
        )
    )
