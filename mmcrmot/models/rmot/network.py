"""TransRMOT's network, which a temporal module turns into TempRMOT's."""

from collections.abc import Sequence

from mmdet.models.necks import ChannelMapper
from timm.layers import freeze_batch_norm_2d
from torch import Tensor, nn

from mmcrmot.models.rmot.decoder import QueryDecoder
from mmcrmot.models.rmot.encoder import FusionEncoder, Memory
from mmcrmot.models.rmot.interaction import QueryInteraction
from mmcrmot.models.rmot.layers import LayerSize
from mmcrmot.models.rmot.queries import FrameOutput, Queries
from mmcrmot.models.rmot.text import TextEncoder
from mmcrmot.registry import MODELS


class RMOTNetwork(nn.Module):
    """A frame goes through `features` once; then `encoder`, `decode` and `interaction` run for
    each sentence.

    Args:
        backbone: a module with `channels` and `init_weights`. Its batch norms are frozen.
        levels: feature maps in all. Those beyond the backbone's each halve the one before.
        size, text_encoder, encoder, decoder, interaction: the arguments of those parts.
        temporal: a registered temporal module, if any.
    """

    def __init__(
        self,
        backbone: dict,
        levels: int,
        size: dict,
        text_encoder: dict,
        encoder: dict,
        decoder: dict,
        interaction: dict,
        temporal: dict | None = None,
    ) -> None:
        super().__init__()
        layer_size = LayerSize(**size)
        self.backbone = freeze_batch_norm_2d(MODELS.build(backbone))
        self.neck = ChannelMapper(
            list(self.backbone.channels),
            layer_size.width,
            kernel_size=1,
            norm_cfg={"type": "GN", "num_groups": layer_size.width // 8},
            act_cfg=None,
            bias=True,
            num_outs=levels,
        )
        self.text_encoder = TextEncoder(layer_size.width, **text_encoder)
        self.encoder = FusionEncoder(layer_size, levels, **encoder)
        self.decoder = QueryDecoder(layer_size, levels, **decoder)
        self.interaction = QueryInteraction(layer_size, **interaction)
        self.temporal = MODELS.build({**temporal, "size": layer_size}) if temporal else None

    def init_weights(self) -> None:
        """Fetch the pretrained parts. The transformer is initialised when it is built."""
        for part in (self.backbone, self.neck, self.text_encoder):
            part.init_weights()

    def features(self, image: Tensor) -> Sequence[Tensor]:
        """A normalised (3, H, W) frame to a (1, D, height, width) map for each level."""
        return self.neck(self.backbone(image[None]))

    def no_tracks(self) -> Queries:
        """The track queries before a video's first frame."""
        return self._detect_queries()[:0]

    def decode(self, memory: Memory, tracks: Sequence[Queries]) -> list[FrameOutput]:
        """One output for each sentence of `memory`, given that sentence's track queries."""
        detect = self._detect_queries()
        queries, padding = Queries.pad([Queries.concat([detect, own]) for own in tracks])
        layers = self.decoder(queries, padding, memory)
        final = layers[-1]
        if self.temporal:
            queries, final = self.temporal(queries, padding, final)
        refined = self.temporal.refined if self.temporal else ()
        outputs = []
        for index, own in enumerate(tracks):
            rows = (index, slice(len(detect) + len(own)))
            own_layers = [layer[rows] for layer in layers]
            outputs.append(FrameOutput(queries[rows], own_layers, final[rows], refined))
        return outputs

    def _detect_queries(self) -> Queries:
        return self.decoder.detect_queries(self.temporal.memory_length if self.temporal else 0)
