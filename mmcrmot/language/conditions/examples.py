"""Examples of each meaning, to which a text encoder compares the words that no wording has."""

#: By the name of a predicate. None stands for all else. There are no directions, since an
#: encoder puts "departing" next to "arriving".
EXAMPLES: dict[str | None, str] = {
    "moving": "moving, in motion, on the move, travelling, driving along, going somewhere, "
    "advancing, under way, moving along, in movement, being moved, progressing",
    "standing": "standing still, stationary, parked, motionless, not moving, at rest, waiting, "
    "stopped, staying in place, unmoving, paused, static, standing upright",
    "walking": "walking, strolling, on foot, going for a walk, walking along, marching, wandering, "
    "stepping, walking slowly",
    "running": "running, jogging, sprinting, racing, running fast, hurrying, going for a run",
    "stopping": "braking, slowing down, coming to a stop, decelerating, losing speed, stopping",
    "turning": "turning, making a turn, changing direction, steering, going round a bend, "
    "turning around, curving",
    "alone": "alone, solitary, by oneself, without company, single",
    None: "smiling, talking, eating, reading, sitting, lying down, waving, smoking, dancing, "
    "playing, working, shopping, looking, singing, fighting, climbing, jumping, falling, "
    "kneeling, bending, sleeping, swimming, skiing, skating, flying, calling, pointing, cleaning, "
    "hugging, throwing, filming, queueing, selling, stealing, hiding, thinking, lying, cheating, "
    "wearing, carrying, holding, dressed, having, showing, featuring, belonging, used, made, "
    "owned, covered, decorated, painted, tattooed, bearded, hairy, tall, thin, fat, pregnant, "
    "injured, tired, happy, angry, beautiful, married, armed, disabled, rich, lost, "
    "damaged, broken, dirty, shiny, rusty, new, vintage, expensive, stolen, electric, sporty, "
    "compact, open, empty, loaded, burning, glowing, metallic, in colour, in a shade, in fabric, "
    "in good condition, in trouble, in the city, in the rain, on sale, on fire, on the bridge, "
    "at night, at the station, our, than, should be, for, as, with, very, properly, similar, "
    "different, type, thing, traffic, transport, car, person, police, asdf, xq, arriving, leaving",
}
