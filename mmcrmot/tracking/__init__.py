from mmcrmot.tracking import frame_selectors, mvmhat  # noqa: F401
