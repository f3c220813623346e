"""A generated world of small scenes, each said in Korean and in English, word for word aligned."""

import random
from typing import NamedTuple

from course_utils.data.examples import Dataset, SentencePair
from course_utils.data.lexicon import (
    MOODS,
    PEOPLE,
    PLACES,
    SUBJECTS,
    THINGS,
    VERBS,
    Place,
    Thing,
    Verb,
    Word,
)
from course_utils.language import say

PRESENT, PAST, FUTURE = range(3)
Phrase = list[tuple[str, str]]  # each word, and the part of the scene that it expresses


class Scene(NamedTuple):
    subject: Word
    verb: Verb
    place: Place | None = None
    thing: Thing | None = None
    mood: Word | None = None  # describes the subject
    quality: Word | None = None  # describes the thing
    tense: int = PRESENT
    negated: bool = False


def random_scene(rng: random.Random, verbs: tuple[Verb, ...] = VERBS) -> Scene:
    subject = rng.choice(SUBJECTS)
    verb = rng.choice(verbs)
    thing = place = mood = quality = None
    if verb.objects:
        thing = rng.choice(verb.objects)
    if thing is None or rng.random() < 0.5:  # a verb of motion always has a place
        place = rng.choice(PLACES)
    if subject in PEOPLE and rng.random() < 0.5:
        mood = rng.choice(MOODS)
    if thing and rng.random() < 0.5:
        quality = rng.choice(thing.adjectives)
    tense = rng.randrange(3)
    negated = rng.random() < 0.3
    return Scene(subject, verb, place, thing, mood, quality, tense, negated)


def with_particle(noun: str, after_consonant: str, after_vowel: str) -> str:
    """Korean particles come in two forms, chosen by how the noun's last syllable ends."""
    # Unicode lists the syllables in runs of 28: one with no final consonant, then 27 with one.
    syllable_number = ord(noun[-1]) - ord("가")
    ends_in_consonant = syllable_number % 28 != 0
    return noun + (after_consonant if ends_in_consonant else after_vowel)


def _korean(scene: Scene) -> Phrase:
    """Subject, place, object, and the verb last."""
    words = []
    if scene.mood:
        words.append((scene.mood.korean, "mood"))
    words.append((with_particle(scene.subject.korean, "은", "는"), "subject"))
    if scene.place:
        particle = "에서" if scene.thing else "에"  # "at" for an action, and "to" for a motion
        words.append((scene.place.korean + particle, "place"))
    if scene.quality:
        words.append((scene.quality.korean, "quality"))
    if scene.thing:
        words.append((with_particle(scene.thing.korean, "을", "를"), "thing"))
    if scene.negated:
        words.append(("안", "not"))
    words.append((scene.verb.korean[scene.tense], "verb"))
    if scene.tense == FUTURE:
        words.append(("것이다", "will"))
    return words


def _english(scene: Scene) -> Phrase:
    """Subject, verb, object, place."""
    words = []
    if scene.subject in PEOPLE:
        words.append(("the", "subject"))
    if scene.mood:
        words.append((scene.mood.english, "mood"))
    words.append((scene.subject.english, "subject"))
    words += _english_verb(scene)
    if scene.thing:
        words += _english_object(scene.thing, scene.quality)
    if scene.place:
        preposition = scene.place.preposition if scene.thing else "to"
        words += [(word, "place") for word in [preposition, *scene.place.english.split()]]
    return words


def _english_object(thing: Thing, quality: Word | None) -> Phrase:
    words = [(thing.english, "thing")]
    if quality:
        words.insert(0, (quality.english, "quality"))
    if thing.countable:
        first_word, _ = words[0]
        article = "an" if first_word[0] in "aeiou" else "a"
        words.insert(0, (article, "thing"))
    return words


def _english_verb(scene: Scene) -> Phrase:
    plain, third_person, past = scene.verb.english
    if scene.tense == FUTURE:
        if scene.negated:
            return [("will", "will"), ("not", "not"), (plain, "verb")]
        return [("will", "will"), (plain, "verb")]

    if scene.tense == PAST:
        form, auxiliary = past, "did"
    elif scene.subject.english in ("I", "you", "we", "they"):
        form, auxiliary = plain, "do"
    else:
        form, auxiliary = third_person, "does"
    if scene.negated:
        return [(auxiliary, "not"), ("not", "not"), (plain, "verb")]
    return [(form, "verb")]


def sentence_pair(scene: Scene) -> SentencePair:
    korean = _korean(scene)
    english = _english(scene)
    position = {part: i for i, (_, part) in enumerate(korean)}
    return SentencePair(
        source=" ".join(word for word, _ in korean),
        target=" ".join(word for word, _ in english),
        alignment=tuple(position[part] for _, part in english),
    )


def is_held_out(scene: Scene) -> bool:
    """One subject-verb combination in seven is never trained on. "I" with "go" is one of them."""
    return (SUBJECTS.index(scene.subject) + VERBS.index(scene.verb)) % 7 == 0


def korean_english(size: int = 8000, seed: int = 0) -> Dataset:
    """Up to `size` different sentence pairs. No held-out subject meets its verb in training."""
    rng = random.Random(seed)
    drawn = [random_scene(rng) for _ in range(2 * size)]
    scenes = list(dict.fromkeys(drawn))[:size]  # without repeats
    return Dataset(
        say("Generated Korean-English grammar"),
        train=[sentence_pair(scene) for scene in scenes if not is_held_out(scene)],
        held_out=[sentence_pair(scene) for scene in scenes if is_held_out(scene)],
    )


def glosses() -> dict[str, str]:
    """Each Korean word that the grammar can say, and what it means by itself."""
    meaning = {"안": "not", "것이다": "will"}
    for mood in MOODS:
        meaning[mood.korean] = mood.english
    for subject in SUBJECTS:
        meaning[with_particle(subject.korean, "은", "는")] = subject.english
    for thing in THINGS:
        meaning[with_particle(thing.korean, "을", "를")] = thing.english
        for adjective in thing.adjectives:
            meaning[adjective.korean] = adjective.english
    for place in PLACES:
        meaning[f"{place.korean}에"] = f"to {place.english}"
        meaning[f"{place.korean}에서"] = f"{place.preposition} {place.english}"
    for verb in VERBS:
        plain, _, past = verb.english
        meaning[verb.korean[PRESENT]] = plain
        meaning[verb.korean[PAST]] = past
        meaning[verb.korean[FUTURE]] = plain
    return meaning
