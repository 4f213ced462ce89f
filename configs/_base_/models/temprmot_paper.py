# Where the paper differs from the release: 4 layers, only boxes refined, Adam at one rate.
paper_model = dict(
    network=dict(
        temporal=dict(
            temporal_decoder=dict(num_layers=4),
            object_decoder=dict(num_layers=4),
            refinement=dict(scores=()),
        )
    )
)
paper_optim_wrapper = dict(optimizer=dict(_delete_=True, type="Adam", lr=1e-5), paramwise_cfg=None)
