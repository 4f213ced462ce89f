"""The default vocabulary. Synonyms are separated by commas; regular plurals need no entry."""

COLOURS = {
    "white": "whitish, ivory, off white",
    "black": "blackish, jet black",
    "gray": "grey, grayish, greyish, silver, graying, greying",
    "green": "greenish, emerald",
    "pink": "pinkish, magenta, fuchsia, salmon, rose",
    "red": "reddish, crimson, scarlet",
    "yellow": "yellowish, gold, golden, mustard",
    "blue": "bluish, blueish, royal blue, azure, cobalt",
    "orange": "amber, rust",
    "purple": "purplish, violet",
    "brown": "brownish, chestnut",
}

SHADES = {"light": "pale, pastel, lighter", "dark": "deep, darker"}

SHADED_COLOURS = {
    "dark blue": "navy, indigo, midnight blue",
    "light blue": "sky blue, baby blue, cyan, turquoise, aqua",
    "dark green": "olive, teal, forest green, army green",
    "light green": "lime, mint",
    "dark red": "maroon, burgundy, wine red",
    "light brown": "beige, tan, khaki, camel, cream",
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
    "checked": "checkered, chequered, plaid, tartan, check",
    "dotted": "spotted, polka dot, dot, spot",
    "floral": "flowery, flowered",
    "camouflage": "camo",
    "patterned": "printed, print, multicolored, multicoloured, colorful, colourful",
    "plain": "solid",
}

DETAILS = {
    "all": "entirely, completely, fully, head to toe",
    "long": "",
    "short": "",
    "long-sleeved": "long sleeve",
    "short-sleeved": "short sleeve",
    "sleeveless": "",
    "hooded": "hood",
    "padded": "puffer, puffy, quilted",
    "bright": "neon, fluorescent, vivid",
    "high-visibility": "hi vis, high vis, hi viz, reflective, safety",
    "denim": "jean",
    "leather": "",
    "knitted": "knit, wool, woolen, woollen, woolly",
    "loose": "baggy",
    "tight": "skinny",
    "curly": "",
    "large": "big",
    "small": "",
    "little": "",
    "tall": "",
    "young": "younger, teenage, teenaged",
    "middle-aged": "",
    "old": "older, elderly, senior",
}

NOUNS = {
    "person": {
        "person": "people, pedestrian, someone, somebody, anyone, anybody, everyone, everybody, "
        "individual, human, passerby, passer by",
        "adult": "grown up",
        "man": "men, male, guy, gentleman, gentlemen",
        "woman": "women, female, lady, ladies",
        "boy": "lad",
        "girl": "",
        "child": "children, kid, toddler, baby, babies, infant",
        "teenager": "teen",
    },
    "hair": {"hair": "haired", "ponytail": "pony tail", "braids": "braid", "bald head": "bald"},
    "headwear": {
        "cap": "baseball cap",
        "hat": "beanie, beret, top hat, headwear, hatted",
        "helmet": "hard hat, hardhat, helmeted",
        "headscarf": "head scarf, hijab",
    },
    "top": {
        "coat": "overcoat, raincoat, parka, trench coat, coated",
        "jacket": "blazer, anorak, windbreaker, jacketed",
        "sweater": "jumper, pullover, cardigan, sweatshirt, fleece",
        "hoodie": "hoody",
        "shirt": "blouse, polo, jersey, shirted",
        "t-shirt": "tshirt, tee, tee shirt",
        "vest": "waistcoat, gilet, tank top",
        "top": "upper clothes, upper body",
    },
    "bottom": {
        "trousers": "trouser, pants, slacks, chinos, sweatpants, joggers, bottoms, lower clothes, "
        "lower body",
        "jeans": "",
        "leggings": "tights",
        "shorts": "",
        "skirt": "miniskirt",
    },
    "shoes": {
        "shoes": "shoe, footwear, loafers, heels, high heels",
        "sneakers": "sneaker, trainers, running shoes",
        "boots": "boot",
        "sandals": "sandal, flip flops, slippers",
    },
    "outfit": {
        "clothes": "clothing, outfit, attire",
        "dress": "gown, sundress",
        "suit": "tuxedo",
        "uniform": "",
        "tracksuit": "track suit",
        "overalls": "jumpsuit, dungarees, coveralls",
    },
    "held": {
        "bag": "shoulder bag, tote, satchel",
        "plastic bag": "shopping bag, carrier bag",
        "handbag": "hand bag, purse",
        "backpack": "schoolbag, school bag, rucksack, back pack, knapsack, bookbag",
        "suitcase": "luggage",
        "briefcase": "",
        "cart": "trolley, shopping cart",
        "stroller": "pram, pushchair, buggy",
        "box": "parcel, package, carton",
        "stick": "cane, walking stick",
        "book": "notebook",
        "mobile phone": "phone, cell phone, cellphone, smartphone",
        "can": "",
        "bottle": "water bottle",
        "cup": "mug",
        "umbrella": "parasol",
        "laptop": "",
        "camera": "",
        "ball": "",
    },
    "transport": {
        "bicycle": "bike",
        "electric bike": "e bike, ebike, electric bicycle, moped",
        "tricycle": "trike",
        "motorcycle": "motorbike",
        "scooter": "",
        "skateboard": "",
        "wheelchair": "",
    },
    "other": {
        "glasses": "spectacles, eyeglasses",
        "sunglasses": "",
        "mask": "face mask",
        "scarf": "scarves",
        "gloves": "glove",
        "tie": "necktie",
        "belt": "",
        "socks": "",
        "headphones": "",
        "beard": "bearded",
        "moustache": "mustache",
        "dog": "puppy",
        "cat": "",
        "car": "sedan, hatchback, suv, taxi",
        "van": "minivan",
        "truck": "lorry, pickup",
        "bus": "",
        "vehicle": "",
    },
}

# Words that stand for a longer wording.
REWRITES = {
    "cyclist": "person riding a bicycle",
    "motorcyclist": "person riding a motorcycle",
    "cycling": "riding a bicycle",
    "hatless": "no hat",
    "bareheaded": "no hat",
    "barefoot": "no shoes",
    "shirtless": "no top",
}

GENDERS = {"male": "man, boy", "female": "woman, girl"}

# Nouns and details that tell an age. A detail wins over an adult noun.
AGES = {
    "child": "child, boy, girl",
    "young": "young, teenager",
    "adult": "adult, man, woman, middle-aged",
    "old": "old",
}

GRAMMAR = {
    "article": "a, an, the, some, any, his, her, their, its, pair of",
    "and": "and, &, +, /, plus, as well as",
    "or": "or, nor, and/or",
    "but": "but, yet, while, although",
    "no": "no, non",
    "not": "not, never, without, neither, isn't, isnt, aren't, arent, wasn't, weren't, doesn't, "
    "doesnt, don't, dont, hasn't, haven't, except, excluding, other than, rather than, "
    "instead of, apart from, lacking",
    "is": "is, are, was, were, that's, who's, looks",
    "in": "in",
    "with": "with, has, have, having, whose, on, using",
    "wear": "wearing, wears, wear, wore, dressed, clad, sporting",
    "hold": "carrying, carries, carry, carried, holding, holds, hold, held, dragging, drags, "
    "pulling, pulls, pushing, pushes",
    "ride": "riding, rides, ride, driving, drives",
    "near": "next to, near, beside, behind, in front of, by, past, towards, toward, following, "
    "talking to, alongside, between, opposite, close to, away from",
    "filler": "who can, who, that, which, he, she, they, it, one, those, does, do, also, both, "
    "either, very, mostly, not only, only, color, colour, colored, coloured, pattern, of, from, "
    "find, track, follow, show, me, please, every, in hand, in his hand, in her hand, "
    "in his arms, in her arms, on his back, on her back, on their back, on his head, on her head",
}
