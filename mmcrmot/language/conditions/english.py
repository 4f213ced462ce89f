"""English wordings of conditions, as regular expressions. A space stands for any gap or hyphen."""

_CAR = "(?:car|vehicle|auto|automobile)"
# Whoever carries the camera.
_EGO = f"(?:the )?(?:{_CAR} (?:\\w+ ){{1,4}}?)?ego(?:'?s)?"
_OWNER = f"our own|our|my|{_EGO}|the camera(?:'s)?"
_WE = "(?:that )?we(?: do| are(?: \\w+ing)?)?"
_US = f"(?:(?:{_OWNER})(?: {_CAR}(?:'?s)?)?|ours|us|mine|me|{_WE})"
_COURSE = "(?:directions?|ways?|paths?|course|route)"
_AS = "(?:of|as|to|from|with|than|(?:compared|relative) to)(?: that of| the direction(?: of)?)?"
_AS_US = f"(?: {_AS} {_US}(?: {_COURSE}| movement)?| {_WE})"
#: Also the rest of a comparison whose first half stands before the noun: "faster cars than ours".
THAN_US = f"(?:than|compared to|in comparison to|relative to) {_US}"
_THAN_US = f"(?: {THAN_US})"
_OUR_SPEED = f"(?:the speed of {_US}|{_US}(?: in speed| speed)?)"
_PICTURE = "(?:picture|image|frame|screen|scene|view|video|road|street|sidewalk|pavement|room)"
_OF_PICTURE = f"(?: of (?:the {_PICTURE}|{_US}))?"
_SIDE = "(?: hand side| side| half| part| lane| edge| area)?"
_IN = "(?:in|on|at)"
_OPPOSITE = "(?:opposite|opposing|reverse|contrary|other)"


def _on_side(side: str) -> str:
    return (
        f"(?:on|at|in|along) (?:the |our |your |my )?(?:far )?{side}{_SIDE}{_OF_PICTURE}"
        f"|^(?:the )?{side}(?: hand)? side(?: has| holds| contains| features| is where)"
        f"|(?:to the )?{side}{_SIDE} of (?:the {_PICTURE}|{_US})|to (?:our|my) {side}{_SIDE}"
    )


#: By the name of the predicate that checks them. " + " joins predicates that hold together.
WORDINGS = {
    "moving": "mov(?:e|es|ed|ing)|(?:in|into) (?:motion|movement)|on the (?:move|go)|under ?way"
    "|driv(?:e|es|ing)|(?:being )?driven|travel(?:s|l?ing)?"
    "|go(?:es|ing)?(?! on$| to (?!the |our |my |left|right))|went|head(?:ing|ed)"
    "|proceed(?:s|ing)?|com(?:e|es|ing)|chang(?:e|es|ing) (?:position|place)s?"
    "|cruising|commuting|rolling|roaming|cross(?:es|ing)(?= the road| the street| from| to)",
    "standing": "(?:stand(?:s|ing)?|stood|stay(?:s|ing)?|remain(?:s|ing)?|keep(?:s|ing)?) still"
    "|stand(?:s|ing)?|stood|stationary|motionless|wait(?:s|ing)?|at rest|parked|parks"
    "|(?:has |have )?stopped|^(?:the |a )?still|immobile|idling|halted"
    "|(?:standing )?in an? (?:standing|upright) (?:position|posture)"
    "|(?:standing |(?<=is )|(?<=are ))on (?:his|her|their) feet"
    "|(?:in )?parking(?! lot| garage| area)|(?<=are )still$|(?<=is )still$",
    "walking": "walk(?:s|ed|ing)?|stroll(?:s|ing)?|on foot|ambling|sauntering|pacing|marching",
    "running": "run(?:s|ning)?|ran|jog(?:s|ging)?|sprint(?:s|ing)?|darting|scurrying",
    "stopping": "stop(?:s|ping)?(?: walking| running| moving| driving)?"
    "|brak(?:e|es|ing)|(?:slow(?:s|ing)?|slowed) down|slowing"
    "|halting|(?:com(?:e|es|ing)|came) to a (?:stop|halt|standstill)|reducing (?:their |its )?speed"
    "|(?:applying|hitting|using) (?:the |their |its )?brakes|decelerat(?:e|es|ing)",
    "speeding up": "speed(?:s|ing)? up|accelerat(?:e|es|ing)|(?:set(?:s|ting)?|mov(?:es|ing)) off"
    "|start(?:s|ing)? (?:to move|moving|to walk|walking)",
    "turning": "(?:turn(?:s|ing)?|(?:mak|tak)(?:e|es|ing) (?:a )?(?:u )?turns?)"
    "(?: a?round| (?:the|a) corner)?|chang(?:e|es|ing) (?:their |its )?directions?",
    "turning left": "(?:mak|tak)(?:e|es|ing) (?:a )?left turns?|left turning|turned left",
    "turning right": "(?:mak|tak)(?:e|es|ing) (?:a )?right turns?|right turning|turned right",
    "heading left": "leftwards?|from (?:the )?right to (?:the )?left",
    "heading right": "rightwards?|from (?:the )?left to (?:the )?right",
    "heading toward": f"(?:approach(?:es|ing)?|nearing)(?: {_US})?|incoming"
    "|(?:com(?:es?|ing)|getting) (?:clos|near)er",
    "heading away": "reced(?:e|es|ing)|retreating|departing",
    "same direction": "(?:(?:in|on|along) )?(?:the |an? )?(?:same|identical|common) "
    f"{_COURSE}{_AS_US}?"
    f"|in (?:the {_COURSE}{_AS_US}|{_US} {_COURSE})|(?:in )?parallel(?: {_COURSE})?{_AS_US}?",
    "oncoming": f"(?:(?:in|from|on|with) )?(?:the |an? )?{_OPPOSITE} {_COURSE}{_AS_US}?|oncoming"
    f"|(?:in the {_COURSE} )?opposite{_AS_US}",
    "faster": f"(?:at a )?(?:faster|quicker|speedier|swifter|more quickly)(?: pace| speed)?"
    f"{_THAN_US}?|(?:outpac|overtak|surpass|exceed|outrun|outspeed)(?:e|e?s|n?ing)? {_OUR_SPEED}"
    f"|^{_US} (?:(?:is|are) slower than|lags behind)",
    "slower": f"(?:at a )?(?:slower|more slowly|less (?:fast|quick|speedy))(?: pace| speed)?"
    f"{_THAN_US}?|(?:at|have|has) a lower speed{_THAN_US}?"
    f"|^{_US} (?:(?:is|are) (?:faster|quicker) than|outpaces)",
    "fast": "fast|quickly|rapidly|at (?:high )?speed",
    "slowly": "slowly|slow",
    "on the left": _on_side("left"),
    "on the right": _on_side("right"),
    "ahead": f"(?:directly |straight |right |just )?(?:ahead|in front)(?: of {_US})?|before {_US}"
    f"|{_IN} the (?:middle|centre|center){_OF_PICTURE}|^{_US} is behind(?= the {_CAR}s)",
    "near": "^(?:the )?near(?! the | an? )"
    f"|nearby|close (?:by|up)|in the foreground|(?:near|close to|next to) {_US}",
    "far": "^(?:the )?far|distant|far (?:away|off)|faraway|in the (?:distance|background)"
    f"|far (?:away )?from {_US}",
    **{
        f"at the {height} + on the {side}": f"{_IN} the {words} {side}(?: corner)?{_OF_PICTURE}"
        for height, words in (("top", "(?:top|upper)"), ("bottom", "(?:bottom|lower)"))
        for side in ("left", "right")
    },
    "at the top": f"at the top of the {_PICTURE}",
    "at the bottom": f"at the bottom of the {_PICTURE}",
    "alone": "alone|lone|solitary|unaccompanied|by (?:him|her|them|it)sel(?:f|ves)"
    "|on (?:his|her|their|its) own",
    "together": "together|side by side|in (?:a )?(?:group|pair)s?|(?:next to|with) each other"
    "|with (?:another person|other people|others|some(?:one|body) else)",
}

#: After a word of motion these are its direction. Some are places otherwise.
DIRECTIONS = {
    "left": f"(?:(?:to|towards?) (?:the )?)?left{_SIDE}{_OF_PICTURE}",
    "right": "(?:(?:to|towards?) (?:the )?)?right(?! next to| beside| behind| now)"
    f"{_SIDE}{_OF_PICTURE}",
    "toward": f"(?:towards?|to|at|up to) (?:{_US}|the viewer)|closer|this way|towards?(?= or|$)",
    "away": f"away(?: from (?:{_US}|the viewer))?|into the distance",
}

FACING = {"oncoming": "facing the camera", "same direction": "facing away from the camera"}

#: These are followed by a description of somebody else.
COMPANY = {
    "next to": "(?:right )?next to|beside|alongside|near|close to|accompanied by"
    "|(?:together|along) with|with(?= some(?:one|body))",
    "left of": "(?:to|on) the left(?: side)? of|(?<!the )left of",
    "right of": "(?:to|on) the right(?: side)? of|(?<!the )right of",
    "after": "after",
    "before": "before|until",
}
#: These end that description.
BACK_TO_THE_SUBJECT = (
    "(?:and|but|or) (?:not )?(?:next to|near|beside|he|she|they|is|are|has|wears|carries|holds)"
    "|except|while"
)
APPEARS = "(?:has |have )?(?:appear|arrive|enter|show)(?:s|e?d)?(?: up)?|(?:comes?|came) in"
LEAVES = "(?:has |have )(?:left|gone)|leaves?|exits?|disappear(?:s|ed)?|(?:is|are) gone|left$"

COUNTING = (
    ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"),
)
NUMBERS = {
    **{word: number for number, word in enumerate(COUNTING[0], 1)},
    **{"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60},
    **{"a": 1, "an": 1, "half a": 0.5, "half an": 0.5},
}
UNITS = {"s|secs?|seconds?": 1, "mins?|minutes?": 60, "h|hrs?|hours?": 3600}

#: Each `@` is a time, and each has a name. A minus counts it from the recording's end.
TIMES = {
    "before": "(?:before|until|up to|(?:with)?in the first|during the first|for the first) @",
    "after": "(?:after|since|from) @(?: on| onwards?)?",
    "-after": "(?:in|during|within|for) the (?:last|final) @",
    "after + before": "(?:between|from) @ (?:and|to|until) @",
    "at": "(?:at|around) @",
    "for at least": "for (?:(?:more|longer) than |over |at least |about )?@(?: or more)?",
    "for under": "for (?:less than|under|at most|no more than|up to) @",
}
#: `@` is a number, or the name of a camera's file.
VIEWS = (
    "(?:in|on|from|by) (?:the )?(?:view|camera|cam) ?@",
    "(?:in|on|from|by) the @ (?:view|camera)",
)
#: These name no camera, as in "in the rear view".
ASPECTS = ("front", "rear", "back", "side", "profile", "full", "same", "other", "camera", "cameras")

DENIALS = (
    "(?:not|never|neither|no longer|non|without|\\w+n't|except(?: for)?|excluding|other than)"
    "(?: (?:those|anyone|the ones|who|that|which|is|are|currently|being|located|positioned))*"
)
#: Before a side or a direction, these tell a pose.
POSES = "fac(?:e|es|ing)|look(?:s|ing)?|point(?:s|ing)?|lean(?:s|ing)?|turned|tilted|parted"
#: A place after one of these is on the body.
MARKS = (
    "design|logo|print|picture|image|graphic|emblem|symbol|pattern|stripe|line|pocket|zipper|zip"
    "|button|letter|lettering|writing|text|number|patch|badge|something|it|hand|arm|leg|foot|feet|back"
)
#: After a verb, this tells where a garment or hair reaches: "a coat that goes down to his knees".
ON_THE_BODY = (
    " (?:(?:down|up|to|past|below|over|along|across) )+(?:his|her|their|its"
    "|the (?:sleeve|side|knee|waist|ankle|shoulder|floor|leg|back|front)s?)"
)
#: Function words that the vocabulary lacks. They are neither a thing nor a condition.
PARTICLES = (
    "after|before|until|for|during|when|where|then|as|than|so|again|too|without|should|must|will"
    "|be|our|ours|we|us|you|your|ego|else|most|more|less|just|all"
)
#: These only tie a condition to its subject.
LINKS = (
    "positioned|located|situated|placed|stationed|(?:can |could )?be (?:found|seen|spotted)|found"
    "|seen|currently|presently|now|being|been|all(?= \\w+ing)|in the (?:process|act) of"
    "|(?:facing|pointing)(?= (?:in )?the (?:same|opposite))|present|engaged in"
    "|(?:appear|stay|remain|linger)(?:s|ed|ing)?(?= for | after | before | between | at \\d| in )"
    "|(?:you|we) (?:can |will )?(?:see|find)|(?<=is )where|there (?:is|are|was|were)"
)

#: Nothing meets two of a kind at once, so "and" between them means "or".
KINDS = (
    ("standing", "walking", "running"),
    ("standing", "moving"),
    ("on the left", "on the right", "ahead"),
    ("heading left", "heading right"),
    ("heading toward", "heading away"),
    ("turning left", "turning right"),
    ("near", "far"),
    ("in view",),
)
#: These limit all that a description says, and not only the condition before them.
OF_THE_WHOLE = {"in view", *(name for names in TIMES for name in names.split(" + "))}
#: The words of motion that may have a direction.
GAITS = ("moving", "walking", "running", "turning")
#: "Moving" adds nothing to these.
IN_MOTION = (
    *("walking", "running", "turning", "turning left", "turning right", "faster", "fast", "slowly"),
    *(f"heading {direction}" for direction in DIRECTIONS),
)

#: Words for a vehicle's paint, which say no more than its colour does.
PAINT = (
    "paint(?:ed|work|ing)?|hue[ds]?|shade[ds]?|tone[ds]?|tint(?:ed|s)?|colou?r(?:ed|s|ing)?"
    "|exteriors?|finish|featur(?:es?|ing)|motor|appears?"
)
