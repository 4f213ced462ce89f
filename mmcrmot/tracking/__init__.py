from mmcrmot.tracking import scene_associator  # noqa: F401
from mmcrmot.tracking.mvmhat import associator  # noqa: F401
from mmcrmot.tracking.sampling import (
    pickers,  # noqa: F401
    schedulers,  # noqa: F401
)
from mmcrmot.tracking.selection import (
    frame_selectors,  # noqa: F401
    identity_selector,  # noqa: F401
)
