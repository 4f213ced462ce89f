import numpy as np
import pytest
import tiny_crtracker
import tiny_rmot

from mmcrmot.engine.training import run_training
from mmcrmot.errors import InputWarning

FRAMES = 4
# Left, top, width, height: no width, a negative height, outside, and a sliver inside.
BAD_BOXES = ["20,20,0,10", "20,20,10,-5", "500,20,10,10", "-9.999,20,10,10"]


def configure(folder, scene, name):
    if name.startswith("crtracker"):
        return tiny_crtracker.tiny_config(folder, scene, name, epochs=1)
    return tiny_rmot.tiny_config(folder, name, {"data_root": str(scene)})


@pytest.mark.parametrize(
    "name", ["crtracker", "crtracker_paper", "transrmot_small_mvmhat", "temprmot_small_mvmhat"]
)
@tiny_crtracker.on_the_cpu()
def test_losses_and_weights_stay_finite(tmp_path, name):
    scene = tiny_crtracker.write_scene(tmp_path / "scene", FRAMES)
    rows = "".join(
        f"{frame + 1},{person},{box},1,-1,-1,-1\n"
        for frame in range(FRAMES)
        for person, box in enumerate(BAD_BOXES, start=4)
    )
    mixed, only_bad = scene / "gt/view1.txt", scene / "gt/view2.txt"
    mixed.write_text(mixed.read_text() + rows)
    only_bad.write_text(rows)

    with pytest.warns(InputWarning, match=r"view1\.txt"):
        runner = run_training(configure(tmp_path, scene, name))
    losses, _ = runner.message_hub.get_scalar("train/loss").data
    assert len(losses) == runner.iter > 0 and np.isfinite(losses).all()
    assert all(weight.isfinite().all() for weight in runner.model.parameters())
