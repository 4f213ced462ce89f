import torch

import mmcrmot  # noqa: F401  (installs the patch)


def test_an_export_keeps_a_size_that_transformers_casts():
    from transformers.utils import torch_int

    class Positions(torch.nn.Module):
        def forward(self, row):
            return torch.arange(torch_int(row.shape[0] // 4))

    free = ({0: torch.export.Dim.DYNAMIC},)
    exported = torch.export.export(Positions(), (torch.ones(12),), dynamic_shapes=free).module()
    assert len(exported(torch.ones(20))) == 5 and torch_int(2.7) == 2
