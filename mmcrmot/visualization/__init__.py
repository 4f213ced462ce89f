"""Pictures and videos of tracks."""

from mmcrmot.visualization.boxes import draw_boxes
from mmcrmot.visualization.colours import colour_of
from mmcrmot.visualization.mosaic import MosaicJob, write_mosaics

__all__ = ["MosaicJob", "colour_of", "draw_boxes", "write_mosaics"]
