"""The smallest training run: one weight and one bias learn a line, at a falling rate."""

import torch
from mmengine import Config
from mmengine.evaluator import BaseMetric
from mmengine.model import BaseModel

from mmcrmot.registry import DATASETS, METRICS, MODELS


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
        loss = {"loss": (slope * inputs[0] + bias - 3 * inputs[0]).square().mean()}
        return loss if mode == "loss" else [loss]


@METRICS.register_module()
class ToyError(BaseMetric):
    default_prefix = "toy"

    def process(self, data_batch, data_samples):
        self.results += [float(sample["loss"]) for sample in data_samples]

    def compute_metrics(self, results):
        return {"error": sum(results)}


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


def validated_line_config(work_dir):
    """It keeps only its latest checkpoint and its best, which is the last."""
    config = line_config(work_dir)
    config.val_dataloader, config.val_cfg = config.train_dataloader, {}
    config.val_evaluator = dict(type="ToyError")
    keep = dict(interval=1, max_keep_ckpts=1, save_best="toy/error", rule="less")
    config.default_hooks = dict(checkpoint=dict(type="CheckpointHook", **keep))
    return config
