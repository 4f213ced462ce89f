"""What words outside the vocabulary are about, by a linear probe on the text encoder.

The encoder knows many languages, so English examples serve for all. No weights are stored: the
probe is a ridge regression on the examples' cached vectors.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from mmcrmot.language.query import Topic
from mmcrmot.models.encoders.dual_encoder import DualEncoder

_RIDGE = 0.1


_EXAMPLES = {
    Topic.APPEARANCE: "a man, a woman, a person, people, a child, a little boy, a young girl, "
    "an old woman, an elderly man, a man in a red coat, a woman in a blue dress, "
    "the man in black, the woman in white, a person in a green jacket and jeans, yellow shirt, "
    "black trousers, a woman with long brown hair, a bald man with a beard, a girl with a hat, "
    "a man with a backpack, a woman carrying a handbag, someone in a gray sweater and white shoes, "
    "a boy in shorts, a man in a suit and tie, a woman wearing sunglasses, a tall thin man, "
    "a person in an apron, a person wearing a cloak, a person with a lanyard, "
    "a person with tattoos, a person with crutches, a person holding a newspaper, "
    "a person carrying flowers, a person with a violin, a person with a rifle, "
    "a person riding a donkey, a person smoking, a person eating, a person waving, "
    "a person kneeling, a pregnant person, a muscular person, a smiling person, a checked poncho, "
    "a person in a robe, a person with a walking frame, eine Frau mit braunem Rock, "
    "un homme avec une casquette, una chica con bufanda, 戴眼镜的男孩, a soldier, a chef, "
    "a construction worker, a monk, a bride, a police officer, a footballer, purple, orange, "
    "a cardigan, grün, azul, 黄色, ein Kind, une dame, un anciano, 年轻人, jupe noire, "
    "pantalones cortos",
    Topic.THING: "a dog, a cat, a bird, cows, a zebra, a monkey, a car, a white van, a blue bus, "
    "a black sedan, a tractor, a train, a boat, an airplane, a scooter, a chair, a bench, a tree, "
    "a door, a building, a lamp post, a road sign, a banana, a sandwich, a computer, a robot, "
    "a red box, a street, the sky, ein Pferd, une voiture verte, un camión, 一棵树",
    Topic.INVISIBLE: "a thief, a burglar, a criminal, the culprit, a liar, a fraud, a villain, "
    "a rascal, a troublemaker, a terrorist, an intruder, a hero, a victim, an idiot, the boss, "
    "a suspicious person, a suspicious man, a dangerous woman, a dangerous person, an evil man, "
    "a bad guy, a good person, a kind woman, a guilty person, an innocent man, a lazy person, "
    "a dishonest person, a sneaky person, a cruel person, a clever person, a rich person, "
    "a reliable person, a nervous person, a drunk person, a crazy person, a strange person, "
    "a religious person, a person with bad intentions, a person with a secret, "
    "a person with a criminal record, a person who is up to no good, a person stealing, "
    "a person cheating, a person planning a crime, a person who wants to escape, "
    "a person who should not be trusted, a person holding an opinion, a person who lives nearby, "
    "a lawyer, an accountant, a neighbour, a foreigner, john smith, truth, hope, danger, crime, "
    "economics, an idea, the future, yesterday afternoon, nothing, thank you, good morning, "
    "how many are there?, how many persons can you count?, what happened?, who is that?, "
    "why did he leave?, when does it open?, is everything all right?, tell me a joke, "
    "summarize the video, qwerty, zxcvb nm, hjkl, aaaa, blah blah, fnord wug, 000, x7f3q, #@%, "
    "ein Verbrecher, eine verdächtige Frau, un homme méchant, un sospechoso, 骗子, 危险的男人, "
    "опасный человек, qué hora es?, a person swindling, a person conspiring, a person lying, "
    "a person embezzling, a person eavesdropping, a person who is hiding the truth, "
    "ein fieser Typ, ein ehrlicher Mann, un sale type, une femme jalouse, un hombre malo, "
    "una persona sin escrúpulos, un uomo cattivo, 狡猾的人, 嘘つき, a ruthless man, "
    "a treacherous woman, a disgruntled employee, an undercover agent, a hacker, a squatter",
}


class TopicProbe:
    """`encode` gives one text's vector."""

    def __init__(self, encoder: DualEncoder, encode: Callable[[str], np.ndarray]) -> None:
        self._encoder, self._encode = encoder, encode

    @cached_property
    def _weights(self) -> tuple[np.ndarray, np.ndarray]:
        """The examples' mean vector, and (D, topics) weights for what differs from it."""
        groups = [_EXAMPLES[topic].split(", ") for topic in Topic]
        vectors = self._encoder.encode_fixed_texts([text for group in groups for text in group])
        wanted = np.repeat(np.eye(len(groups)), [len(group) for group in groups], axis=0)
        mean = vectors.mean(0)
        centred = vectors - mean
        kernel = centred @ centred.T + _RIDGE * np.eye(len(centred))
        return mean, centred.T @ np.linalg.solve(kernel, wanted - wanted.mean(0))

    def topic(self, text: str) -> Topic:
        mean, weights = self._weights
        return list(Topic)[np.argmax((self._encode(text) - mean) @ weights)]
