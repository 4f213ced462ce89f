from mmcrmot.tracking import (  # noqa: F401  # noqa: F401
    frame_selectors,
    identity_selector,
    mvmhat,
    pickers,
    scene_associator,
    schedulers,
)
