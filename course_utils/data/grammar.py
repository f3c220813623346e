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
    subject, verb = rng.choice(SUBJECTS), rng.choice(verbs)
    thing = rng.choice(verb.objects) if verb.objects else None
    return Scene(
        subject,
        verb,
        place=rng.choice(PLACES) if thing is None or rng.random() < 0.5 else None,
        thing=thing,
        mood=rng.choice(MOODS) if subject in PEOPLE and rng.random() < 0.5 else None,
        quality=rng.choice(thing.adjectives) if thing and rng.random() < 0.5 else None,
        tense=rng.randrange(3),
        negated=rng.random() < 0.3,
    )


def with_particle(noun: str, after_consonant: str, after_vowel: str) -> str:
    """Korean particles come in two forms, chosen by how the noun's last syllable ends."""
    ends_in_consonant = (ord(noun[-1]) - ord("가")) % 28 != 0
    return noun + (after_consonant if ends_in_consonant else after_vowel)


def _korean(scene: Scene) -> Phrase:
    """Subject, place, object, and the verb last."""
    words = [(scene.mood.korean, "mood")] if scene.mood else []
    words.append((with_particle(scene.subject.korean, "은", "는"), "subject"))
    if scene.place:
        words.append((scene.place.korean + ("에서" if scene.thing else "에"), "place"))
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
    words = [("the", "subject")] if scene.subject in PEOPLE else []
    if scene.mood:
        words.append((scene.mood.english, "mood"))
    words += [(scene.subject.english, "subject"), *_english_verb(scene)]
    if scene.thing:
        noun = [(scene.quality.english, "quality")] if scene.quality else []
        noun.append((scene.thing.english, "thing"))
        if scene.thing.countable:
            words.append(("an" if noun[0][0][0] in "aeiou" else "a", "thing"))
        words += noun
    if scene.place:
        preposition = scene.place.preposition if scene.thing else "to"
        words += [(word, "place") for word in [preposition, *scene.place.english.split()]]
    return words


def _english_verb(scene: Scene) -> Phrase:
    plain, third_person, past = scene.verb.english
    singular = scene.subject.english not in ("I", "you", "we", "they")
    if scene.tense == FUTURE:
        return [("will", "will"), *[("not", "not")] * scene.negated, (plain, "verb")]
    if scene.negated:
        helper = "did" if scene.tense == PAST else "does" if singular else "do"
        return [(helper, "not"), ("not", "not"), (plain, "verb")]
    return [(past if scene.tense == PAST else third_person if singular else plain, "verb")]


def say(scene: Scene) -> SentencePair:
    korean, english = _korean(scene), _english(scene)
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
    scenes = list(dict.fromkeys(random_scene(rng) for _ in range(2 * size)))[:size]
    return Dataset(
        "Generated Korean-English grammar",
        train=[say(scene) for scene in scenes if not is_held_out(scene)],
        held_out=[say(scene) for scene in scenes if is_held_out(scene)],
    )


def glosses() -> dict[str, str]:
    """Each Korean word that the grammar can say, and what it means by itself."""
    meaning = {"안": "not", "것이다": "will"}
    meaning |= {word.korean: word.english for word in MOODS}
    meaning |= {with_particle(word.korean, "은", "는"): word.english for word in SUBJECTS}
    for thing in THINGS:
        meaning[with_particle(thing.korean, "을", "를")] = thing.english
        meaning |= {word.korean: word.english for word in thing.adjectives}
    for korean, english, preposition in PLACES:
        meaning |= {f"{korean}에": f"to {english}", f"{korean}에서": f"{preposition} {english}"}
    for verb in VERBS:
        plain, _, past = verb.english
        meaning |= dict(zip(verb.korean, (plain, past, plain)))
    return meaning
