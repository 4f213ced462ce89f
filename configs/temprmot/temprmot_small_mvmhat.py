# The small TransRMOT with a small temporal module, and TempRMOT's rules for tracks.
_base_ = "../transrmot/transrmot_small_mvmhat.py"

model = dict(
    network=dict(
        temporal=dict(
            type="TemporalModule",
            memory=dict(type="QueryMemory", train_length=4, test_length=4),
            temporal_decoder=dict(type="TemporalDecoder", num_layers=1, dropout=0),
            object_decoder=dict(type="ObjectDecoder", num_layers=1, dropout=0),
            refinement=dict(type="Refinement"),
        ),
        interaction=dict(update_above=0.5),
    ),
    life_cycle=dict(
        high_score=0.6, low_score=0.5, miss_limit=10, report_above=0.6, refer_above=0.4
    ),
    propagation=dict(_delete_=True, type="ConfidentQueries"),
)
