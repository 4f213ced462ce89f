"""The default vocabulary. Synonyms are separated by commas; regular plurals need no entry."""

COLOURS = {
    "white": "whitish, ivory, off white, cream white",
    "black": "blackish, jet black",
    "gray": "grey, grayish, greyish, silver, graying, greying, slate, ash",
    "green": "greenish, emerald",
    "pink": "pinkish, magenta, fuchsia, salmon, rose, coral, peach, hot pink",
    "red": "reddish, crimson, scarlet, ruby, cherry red, blood red, brick red",
    "yellow": "yellowish, gold, golden, mustard, lemon, ochre",
    "blue": "bluish, blueish, royal blue, azure, cobalt",
    "orange": "orangish, orangey, amber, rust, tangerine",
    "purple": "purplish, violet, plum",
    "brown": "brownish, chestnut, taupe, bronze, caramel, copper, golden brown",
}

SHADES = {
    "light": "pale, pastel, lighter, lightish, faded, light wash",
    "dark": "deep, darker, darkish",
}

SHADED_COLOURS = {
    "dark blue": "navy, indigo, midnight blue",
    "light blue": "sky blue, baby blue, powder blue, ice blue, cyan, turquoise, aqua",
    "dark green": "olive, teal, forest green, army green, khaki green, military green, "
    "bottle green",
    "light green": "lime, mint, sage",
    "dark red": "maroon, burgundy, wine red, wine colored, wine coloured, claret",
    "light brown": "beige, tan, khaki, camel, cream, sand colored, sand coloured, sandy",
    "dark brown": "chocolate",
    "dark gray": "charcoal",
    "light purple": "lavender, lilac, mauve",
}

HAIR_COLOURS = {
    "light yellow": "blonde, blond",
    "dark brown": "brunette, brunet",
    "red": "ginger, auburn, redhead, redheaded, red headed",
}

PATTERNS = {
    "striped": "stripe, stripy, stripey, pinstriped",
    "checked": "checkered, chequered, plaid, tartan, check, gingham",
    "dotted": "spotted, polka dot, dot, spot",
    "floral": "flowery, flowered",
    "camouflage": "camo, camouflaged",
    "patterned": "printed, print, multicolored, multicoloured, colorful, colourful, multicolor, "
    "multicolour",
    "plain": "solid",
}

DETAILS = {
    "all": "entirely, completely, fully, totally, head to toe, head to foot, top to bottom",
    "long": "",
    "short": "",
    "long-sleeved": "long sleeve",
    "short-sleeved": "short sleeve",
    "sleeveless": "no sleeves, without sleeves",
    "hooded": "hood",
    "collared": "",
    "padded": "puffer, puffy, quilted",
    "bright": "neon, fluorescent, vivid",
    "high-visibility": "hi vis, high vis, hi viz, high viz, reflective, safety",
    "denim": "jean",
    "leather": "",
    "knitted": "knit, wool, woolen, woollen, woolly",
    "loose": "baggy",
    "tight": "skinny",
    "curly": "wavy",
    "straight": "",
    "large": "big",
    "small": "",
    "little": "",
    "tall": "",
    "young": "younger, youthful",
    "teenage": "teenaged",
    "middle-aged": "",
    "old": "older, elderly, senior",
}

# What a garment has on it, and a person does not: "a shirt with a logo", unlike "with a kite".
TRIM = (
    *("logo", "design", "graphic", "picture", "lettering", "letter", "writing", "text", "word"),
    *("number", "emblem", "badge", "patch", "printing", "collar", "sleeve", "cuff", "trim", "hem"),
    *("lining", "pocket", "button", "zip", "zipper", "lace", "sole", "strap", "band", "brim"),
    *("fringe", "ruffle", "panel", "accent", "pompom", "fur"),
)

NOUNS = {
    "person": {
        "person": "people, pedestrian, someone, somebody, anyone, anybody, everyone, everybody, "
        "individual, human, subject, passerby, passers by, folks, whoever",
        "adult": "grown up",
        "man": "men, male, guy, gentleman, gentlemen, gent, bloke, dude, fellow, chap",
        "woman": "women, female, lady, ladies, gal",
        "boy": "lad, schoolboy",
        "girl": "",
        "child": "children, kid, toddler, baby, babies, infant, youngster, schoolchild, "
        "schoolchildren",
        "teenager": "teen, youth, adolescent",
    },
    "hair": {
        "hair": "haired",
        "ponytail": "",
        "braids": "braid, plait, pigtail, dreadlocks",
        "bald head": "bald, balding, bald headed, shaved head, shaven head, shaven headed",
    },
    "headwear": {
        "cap": "baseball cap, baseball hat, ball cap, flat cap, snapback",
        "hat": "beanie, beret, top hat, fedora, sunhat, toque, headwear, headgear, hatted",
        "helmet": "hard hat, helmeted",
        "headscarf": "hijab, turban, bandana, bandanna",
    },
    "top": {
        "coat": "overcoat, raincoat, parka, trench coat, trench, peacoat, topcoat, poncho, "
        "outerwear, coated",
        "jacket": "blazer, anorak, windbreaker, windcheater, bomber, down jacket, jacketed",
        "sweater": "jumper, pullover, cardigan, sweatshirt, fleece, turtleneck, roll neck",
        "hoodie": "hoody",
        "shirt": "blouse, polo, jersey, flannel, tunic, button down, button up, shirted",
        "t-shirt": "tee, tee shirt, t shirted",
        "vest": "waistcoat, gilet, tank top, bodywarmer, singlet, camisole",
        "top": "upper clothes, upper clothing, upper garment, upper body, torso, top half",
    },
    "bottom": {
        "trousers": "trouser, pant, slacks, chinos, sweatpants, trackpants, track pants, joggers, "
        "cargos, capris, corduroys, bottom, lower clothes, lower clothing, lower garment, "
        "lower body, lower half, bottom half",
        "jeans": "denims",
        "leggings": "legging, tights, yoga pants",
        "shorts": "bermudas, short pants, short trousers",
        "skirt": "miniskirt",
    },
    "shoes": {
        "shoes": "shoe, footwear, loafers, flats, heels, high heels",
        "sneakers": "sneaker, trainers, running shoes, tennis shoes, sports shoes, gym shoes",
        "boots": "boot, wellies",
        "sandals": "sandal, flip flops, slippers",
    },
    "outfit": {
        "clothes": "clothing, outfit, attire, garment, apparel",
        "dress": "gown, sundress",
        "suit": "tuxedo, suited",
        "uniform": "uniformed",
        "tracksuit": "sweatsuit",
        "overalls": "jumpsuit, dungarees, coveralls",
    },
    "held": {
        "bag": "shoulder bag, tote, satchel, duffel, duffle, holdall, sack",
        "plastic bag": "shopping bag, carrier bag, grocery bag",
        "handbag": "purse, clutch",
        "backpack": "schoolbag, rucksack, knapsack, bookbag, daypack",
        "suitcase": "luggage, baggage, trolley case",
        "briefcase": "",
        "cart": "trolley, shopping cart",
        "stroller": "pram, pushchair, buggy, baby carriage",
        "box": "parcel, package, carton",
        "stick": "cane, walking stick",
        "book": "notebook",
        "mobile phone": "phone, cellphone, smartphone, iphone, mobile",
        "can": "",
        "bottle": "water bottle",
        "cup": "mug, cup of coffee",
        "umbrella": "parasol",
        "laptop": "",
        "camera": "",
        "ball": "",
    },
    "transport": {
        "bicycle": "bike, pushbike",
        "electric bike": "e bike, electric bicycle, moped",
        "tricycle": "trike",
        "motorcycle": "motorbike",
        "scooter": "",
        "skateboard": "",
        "wheelchair": "",
    },
    "other": {
        "glasses": "spectacles, specs, eyeglasses, bespectacled",
        "sunglasses": "",
        "mask": "face mask, masked",
        "scarf": "scarves",
        "gloves": "glove",
        "tie": "necktie",
        "belt": "",
        "socks": "",
        "headphones": "earphones, headset",
        "beard": "bearded, goatee, facial hair",
        "moustache": "mustache",
        "dog": "puppy",
        "cat": "",
        "car": "automobile, auto, sedan, hatchback, suv, taxi",
        "van": "minivan",
        "truck": "lorry, pickup",
        "bus": "",
        "vehicle": "",
    },
}

# What a detector follows in its own right. The other nouns are parts of a person's appearance.
VEHICLES = ("car", "van", "truck", "bus", "vehicle")
ANIMALS = ("dog", "cat")

# People named by what they do. Their noun is all that the parser understands of them.
ROLES = {
    "person": "worker, officer, cop, guard, student, pupil, tourist, shopper, customer, visitor, "
    "commuter, passenger, traveler, traveller, runner, jogger, hiker, player, athlete, driver, "
    "rider, biker, courier, employee, teacher, nurse, doctor, cleaner, builder, soldier, "
    "firefighter, referee, vendor, suspect, stranger, friend, parent, couple, user, owner, handler",
    "man": "businessman, businessmen, policeman, policemen, workman, workmen, postman, waiter, "
    "father, dad, husband, son, grandfather, grandpa",
    "woman": "businesswoman, businesswomen, policewoman, policewomen, waitress, mother, mom, mum, "
    "wife, daughter, grandmother, grandma",
}

# Words for ordinary movement and for places, which say nothing of appearance or of character.
CIRCUMSTANCES = (
    "walk, walking, walked, run, running, ran, stand, standing, stood, move, moving, moved, go, "
    "going, goes, come, coming, heading, headed, turn, turning, stop, stopping, stopped, wait, "
    "waiting, strolling, jogging, parked, parking, stationary, still, motion, fast, faster, "
    "quickly, slow, slowly, slower, left, right, leftmost, rightmost, up, down, to, away, out, "
    "off, over, under, back, forward, backward, ahead, front, side, middle, centre, center, "
    "corner, edge, far, nearby, distant, foreground, background, now, alone, "
    "together, direction, first, last, other, street, road, pavement, sidewalk, path, grass, lawn, "
    "stairs, entrance, scene, video, footage, frame, picture, image, view, seen, viewed"
)

# These tell of a pose, and are nothing that a person wears or holds.
BODY = (
    *("rear", "profile", "body", "head", "neck", "shoulder", "arm", "elbow", "wrist", "hand"),
    *("waist", "hip", "leg", "knee", "foot", "feet"),
)

# Words that stand for another wording.
REWRITES = {
    "cyclist": "person riding a bicycle",
    "motorcyclist": "person riding a motorcycle",
    "dog walker": "person with a dog",
    "wheelchair user": "person in a wheelchair",
    "schoolgirl": "little girl",
    "cycling": "riding a bicycle",
    "hatless": "no hat",
    "bareheaded": "no hat",
    "barefoot": "no shoes",
    "shirtless": "no top",
    "topless": "no top",
    "barefooted": "no shoes",
    "beardless": "no beard",
    "clean shaven": "no beard",
    "unmasked": "no mask",
    "empty handed": "no bag",
    "carrying nothing": "no bag",
    "carrying anything": "carrying a bag",
    "fair hair": "blond hair",
    "fair haired": "blond hair",
    "the one": "the person",
    "the ones": "the people",
    "on top": "top",
    "on the bottom": "trousers",
    "khakis": "khaki trousers",
    "blue green": "blue or green",
    "green blue": "green or blue",
    "blue gray": "blue or gray",
    "blue grey": "blue or grey",
    "gray blue": "gray or blue",
    "grey blue": "grey or blue",
}

# What a pronoun stands for when it opens the sentence.
SUBJECTS = {"he": "man", "he's": "man is", "she": "woman", "she's": "woman is"}

# Slips of these are guessed, as are those of the basic colours and the longer nouns.
OFTEN_MISTYPED = ("wearing", "carrying", "holding", "woman", "jeans", "shoes", "grey")

GENDERS = {"male": "man, boy", "female": "woman, girl"}

# Nouns and details that tell an age. A detail wins over an adult noun.
AGES = {
    "child": "child, boy, girl",
    "young": "young, teenage, teenager",
    "adult": "adult, man, woman, middle-aged",
    "old": "old",
}

# These are true of everyone who is tracked.
_IN_THE_FOOTAGE = ", ".join(
    f"{place} {article} {footage}"
    for place in ("in", "on", "from")
    for article in ("the", "this", "these")
    for footage in ("video", "clip", "footage", "recording", "scene", "frame", "picture", "image")
)

GRAMMAR = {
    "article": "a, an, the, some, any, this, these, his, her, their, its, two, three, "
    "four, several, group of",
    "and": "and, &, +, /, plus, as well as",
    "or": "or, nor, and/or",
    "but": "but, yet, while, although",
    "no": "no, non",
    "not": "not, never, without, w/o, neither, isn't, isnt, aren't, arent, wasn't, weren't, "
    "doesn't, doesnt, don't, dont, didn't, hasn't, haven't, except, except for, exclude, "
    "excluding, ignore, other than, rather than, instead of, apart from, aside from, besides, "
    "lacking, minus, sans, all but, anything but, any color but, any colour but",
    "is": "is, are, was, were, that's, who's, looks",
    "in": "in",
    "with": "with, w/, on, has, have, had, having, got, whose, using",
    "wear": "wearing, wears, wear, wore, dressed, dressing, clad, clothed, sporting, has on, "
    "have on, had on",
    "hold": "carrying, carries, carry, carried, holding, holds, hold, held, dragging, drags, "
    "pulling, pulls, pushing, pushes, wheeling, clutching, hauling, lugging",
    "ride": "riding, rides, ride, rode, driving, drives",
    "near": "next to, near, beside, behind, in front of, by, past, towards, toward, following, "
    "talking to, alongside, between, opposite, close to, away from, at, into, through, across, "
    "along, around, inside, outside, against, passing, facing, watching, approaching, crossing, "
    "entering, leaving, waiting for, left of, right of, closest to, nearest, nearest to, far from, "
    "farthest from, furthest from",
    "filler": "pair of, he or she, he/she, "
    "who can, who, that, which, he, she, they, he's, she's, they're, it, one, those, "
    "does, do, also, both, either, very, mostly, not only, only, color, colour, colored, coloured, "
    "pattern, of, from, find, track, follow, show, locate, identify, select, search for, look at, "
    "look for, looking for, i'm, i am, i want, i need, can you, could you, can be seen, "
    "who can be seen, you can see, where is, where are, where's, there is, there are, me, please, "
    "every, each, all the, all of the, something, anything, sort of, kind of, in hand, "
    "in his hand, in her hand, in his arms, in her arms, on his back, on her back, on their back, "
    "on his feet, on her feet, on their feet, appears to be, appear to be, seems to be, "
    "we can see, appears to, seems to, what, as well, photo of, picture of, image of, "
    "on his head, on her head, here, there, visible, in view, on screen, " + _IN_THE_FOOTAGE,
    # These only look like known words: idioms, and words one slip away from a known one.
    "unknown": "holding hands, hand in hand, on top of, on the top, on the bottom left, "
    "on the bottom right, the top of, the bottom of, at the top, at the bottom, top left, "
    "top right, bottom left, bottom right, upper left, upper right, lower left, lower right, "
    "street light, traffic light, bus stop, car park, trash can, garbage can, zebra crossing, "
    "ice cream, on camera, in camera, to the camera, from the camera, back, shots, sorts",
}

#: The colours that prompts tell apart. Indexes store pixel counts in this order.
COLOUR_NAMES = (
    *("black", "white", "gray", "red", "pink", "orange", "yellow", "green", "blue", "purple"),
    *("brown", "beige", "light blue", "dark blue", "light green", "dark green", "light gray"),
    *("dark gray", "dark red"),
)
LEGWEAR = tuple(NOUNS["bottom"])
