"""Generated practice sets that stand in for real data, drawn from the grammar's world."""

import random
from collections.abc import Callable

from course_utils.data.examples import Dataset, Document, Example, Question, TaggedSentence
from course_utils.data.grammar import PAST, PRESENT, Scene, random_scene, sentence_pair
from course_utils.data.lexicon import ACTIONS, MOODS, MOTIONS, PEOPLE, PLACES, THINGS
from course_utils.language import say

PRAISE = ["wonderful", "excellent", "delightful", "good", "lovely", "superb", "perfect", "great"]
BLAME = ["awful", "terrible", "disappointing", "bad", "dreadful", "poor", "horrible", "dull"]
NAMES = {
    "PER": ["Mina", "Jisoo", "Omar", "Ingrid", "Kim Haneul", "Tomas Novak", "Priya", "Ana Silva"],
    "LOC": ["Seoul", "Busan", "Lisbon", "Nairobi", "New York", "Gyeongju", "Cape Town", "Oslo"],
    "ORG": ["UNESCO", "UNICEF", "NASA", "the Red Cross", "the World Bank", "Interpol"],
}


def _english(scene: Scene) -> str:
    return sentence_pair(scene).target + " ."


def _full_scene(rng: random.Random) -> Scene:
    """A person doing something somewhere, in the past."""
    return random_scene(rng, ACTIONS)._replace(
        subject=rng.choice(PEOPLE),
        mood=rng.choice(MOODS),
        place=rng.choice(PLACES),
        tense=PAST,
        negated=False,
    )


def _story(rng: random.Random) -> Document:
    """One person goes to their usual place, and does three things there."""
    opening = _full_scene(rng)
    usual_place = PLACES[PEOPLE.index(opening.subject) % len(PLACES)]
    tense = rng.randrange(3)
    motion = rng.choice(MOTIONS)
    arrival = Scene(opening.subject, motion, usual_place, mood=opening.mood, tense=tense)
    scenes = [arrival]
    for _ in range(3):
        action = _full_scene(rng)
        scenes.append(arrival._replace(verb=action.verb, thing=action.thing))
    return [_english(scene) for scene in scenes]


def _review(rng: random.Random) -> Example:
    praised = rng.random() < 0.5
    negated = rng.random() < 0.25
    place = rng.choice(PLACES)
    opinion = rng.choice(PRAISE if praised else BLAME)
    person = rng.choice(PEOPLE)
    thing = rng.choice(THINGS)
    is_positive = praised
    if negated:
        opinion = f"not {opinion}"
        is_positive = not praised
    text = (
        f"the {person.english} says the {thing.english} "
        f"{place.preposition} {place.english} was {opinion} ."
    )
    return Example(text, "positive" if is_positive else "negative")


def _inference(rng: random.Random) -> Example:
    scene = _full_scene(rng)
    premise = scene._replace(place=None)
    shorter = premise._replace(mood=None)
    label, hypothesis = rng.choice(
        [
            ("entailment", shorter),
            ("contradiction", shorter._replace(negated=True)),
            ("neutral", scene._replace(mood=None)),  # adds a place, which may or may not be right
        ]
    )
    return Example(_english(premise), label, _english(hypothesis))


def _similarity(rng: random.Random) -> Example:
    """From 0 to 5: how many of the first scene's parts the second one keeps."""
    first = _full_scene(rng)
    other = _full_scene(rng)
    groups = [("subject",), ("mood",), ("place",), ("verb", "thing", "quality")]
    second = first
    for group in rng.sample(groups, rng.randrange(5)):
        second = second._replace(**{part: getattr(other, part) for part in group})
    parts = ["subject", "verb", "place", "thing", "mood"]
    kept = [part for part in parts if getattr(first, part) == getattr(second, part)]
    return Example(_english(first), float(len(kept)), _english(second))


def _paraphrase(rng: random.Random) -> Example:
    example = _similarity(rng)
    return example._replace(label="similar" if float(example.label) >= 3 else "different")


def _tagged(rng: random.Random) -> TaggedSentence:
    scene = _full_scene(rng)._replace(place=None, mood=None)
    _, _, action = sentence_pair(scene).target.split(maxsplit=2)  # what follows "the student"
    person = f"the {scene.subject.english}"
    template = rng.choice(
        [
            f"PER {action} in LOC .",
            f"in LOC , {person} from ORG {action} .",
            f"PER of ORG went to LOC and {action} .",
            f"{person} {action} for PER .",
        ]
    )
    words = []
    tags = []
    for slot in template.split():
        if slot not in NAMES:
            words.append(slot)
            tags.append("O")
            continue
        name = rng.choice(NAMES[slot]).split()
        words += name
        if name[0] == "the":  # the article is no part of the entity
            tags.append("O")
            name = name[1:]
        tags.append(f"B-{slot}")
        tags += [f"I-{slot}"] * (len(name) - 1)
    return TaggedSentence(words, tags)


def _question(rng: random.Random) -> Question:
    people = rng.sample(PEOPLE, 3)
    places = rng.sample(PLACES, 3)
    go = MOTIONS[0]
    scenes = [Scene(person, go, place, tense=PAST) for person, place in zip(people, places)]
    passage = " ".join(_english(scene) for scene in scenes)
    asked = rng.choice(scenes)
    assert asked.place is not None
    who = f"the {asked.subject.english}"
    where = asked.place.english
    question, answer = rng.choice(
        [(f"who went to {where} ?", who), (f"where did {who} go ?", where)]
    )
    return Question(question, passage, [answer], passage.index(answer))


def _intent(rng: random.Random) -> Example:
    """A Korean sentence, whose ending says whether it states or asks, or else only its start."""
    scene = _full_scene(rng)._replace(tense=rng.choice([PRESENT, PAST]))
    statement = sentence_pair(scene).source
    label = rng.choice(["fragment", "statement", "question"])
    if label == "fragment":
        return Example(statement.rsplit(maxsplit=1)[0], label)  # without its verb
    if label == "question":
        past = sentence_pair(scene._replace(tense=PAST)).source
        return Example(past.removesuffix("다") + rng.choice(["니", "나요", "습니까"]), label)
    return Example(statement, label)


def _speech(rng: random.Random) -> str:
    """As in a play: the speaker's name, one to three lines, and an empty line."""
    lines = [rng.choice(PEOPLE).english.upper() + ":"]
    for _ in range(rng.randint(1, 3)):
        sentence = sentence_pair(random_scene(rng, rng.choice([ACTIONS, MOTIONS]))).target
        lines.append(sentence[0].upper() + sentence[1:] + ".")
    return "\n".join(lines) + "\n\n"


_MAKERS: dict[str, Callable[[random.Random], object]] = {
    "stories": _story,
    "reviews": _review,
    "inference": _inference,
    "similarity": _similarity,
    "likeness": _paraphrase,
    "names": _tagged,
    "questions": _question,
    "intents": _intent,
    "speeches": _speech,
}


def practice_set(kind: str, size: int = 3000, seed: int = 0) -> Dataset:
    """Up to `size` different generated examples, a fifth of them held out."""
    if kind not in _MAKERS:
        raise ValueError(
            say(
                "There is no practice set {kind!r}. Choose from {makers}.",
                kind=kind,
                makers=", ".join(_MAKERS),
            )
        )
    rng = random.Random(seed)
    distinct = {}
    for _ in range(2 * size):
        example = _MAKERS[kind](rng)
        distinct[repr(example)] = example  # an example that holds a list cannot be a key itself
    examples = list(distinct.values())[:size]
    rng.shuffle(examples)
    cut = len(examples) // 5
    name = say("Generated {kind} (practice set)", kind=kind)
    return Dataset(name, examples[cut:], examples[:cut])
