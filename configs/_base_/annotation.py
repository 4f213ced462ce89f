# The vocabulary of `mmcrmot annotate`. The eight attributes take CRTrack's values, except where
# this sets `colours`, `headwear`, `held_items`, `transport` or `verbs` (see `AttributeSchema`).
schema = dict(
    # CRTrack has no brown, which would leave brown and beige clothes without a name.
    colours="white black gray green pink red yellow blue orange purple brown".split(),  # noqa: SIM905
)

subject = "A person"

# Further columns, usually filled in for a range of frames. Each value has its wordings: sentences
# use the first, and paraphrases may use any.
states = dict(
    motion=dict(
        moving=["moving", "in motion", "on the move"],
        still=["standing still", "stationary", "not moving", "motionless"],
    ),
    position=dict(
        left=["on the left", "on the left side", "to the left", "at the left"],
        right=["on the right", "on the right side", "to the right", "at the right"],
    ),
)

# The attributes that one sentence combines.
templates = [
    ["coat"],
    ["trousers"],
    ["shoes"],
    ["headwear"],
    ["held_item"],
    ["transport"],
    ["motion"],
    ["position"],
    ["headwear_colour", "headwear"],
    ["held_item_colour", "held_item"],
    ["coat", "trousers"],
    ["coat", "held_item"],
    ["coat", "transport"],
    ["coat", "motion"],
    ["coat", "position"],
    ["motion", "position"],
    ["coat", "trousers", "shoes"],
    ["coat", "trousers", "held_item"],
    ["headwear", "coat", "trousers"],
]
