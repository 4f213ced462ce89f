# TempRMOT as released: TransRMOT with a temporal module, and its own rules for tracks.
_base_ = "transrmot_r50.py"

model = dict(
    network=dict(
        temporal=dict(
            type="TemporalModule",
            memory=dict(type="QueryMemory", train_length=4, test_length=8),
            temporal_decoder=dict(type="TemporalDecoder", num_layers=3, dropout=0.1),
            object_decoder=dict(type="ObjectDecoder", num_layers=3, dropout=0.1),
            refinement=dict(type="Refinement"),
        ),
        interaction=dict(update_above=0.5),
    ),
    life_cycle=dict(
        high_score=0.6, low_score=0.5, miss_limit=10, report_above=0.6, refer_above=0.4
    ),
    propagation=dict(_delete_=True, type="ConfidentQueries"),
)
