"""TransRMOT and TempRMOT. Importing this registers them, without loading their heavy libraries."""

from mmcrmot.models.rmot import preprocessor, propagation, temporal, tracker  # noqa: F401
