"""Made-up documents to search: a school's handbook in two languages, and a register of ships."""

import random
from typing import NamedTuple

from course_utils.data.examples import Dataset, Question
from course_utils.language import say


class Asked(NamedTuple):
    question: str
    source: str  # the name of the document that has the answer


HANDBOOK = {
    "library.txt": (
        "The library is in room 14. It opens at nine and closes at five. A student may borrow six "
        "books for three weeks."
    ),
    "canteen.txt": (
        "The canteen serves lunch from noon until two. A meal costs four euros. On Fridays there "
        "is always fish soup."
    ),
    "nurse.txt": (
        "Students who feel ill should visit the nurse. She keeps medicine and bandages in room 3."
    ),
    "bus.txt": (
        "Bus 72 stops at the north gate every twenty minutes. The last bus leaves at half past six."
    ),
    "bicycles.txt": (
        "Bicycles must be left in the shed behind the gym. The caretaker lends locks and pumps."
    ),
    "network.txt": (
        "The wireless network is called Maple. Its password is printed on the back of your "
        "student card."
    ),
    "printers.txt": (
        "The printers stand on the second floor. Error E41 means that the paper is stuck. Error "
        "E14 means that the ink is empty."
    ),
    "forms.txt": (
        "Form B7 is for a new locker key. Form B9 is for a day of absence. Both are kept at the "
        "front desk."
    ),
    "music.txt": ("The choir meets on Tuesdays in the old hall. The orchestra meets on Thursdays."),
    "history.txt": (
        "The school was founded in 1962 by a retired chemist. It began with eleven students "
        "in a former shoe factory. In 1978 a fire destroyed the roof, and for one winter all "
        "lessons were held in the town's cinema. The present building was opened in 1981. Its "
        "clock tower was a gift from the first class, and the bell in it came from a fishing boat."
    ),
}

KOREAN_HANDBOOK = {
    "도서관.txt": "도서관은 14호에 있습니다. 학생은 책을 여섯 권까지 삼 주 동안 빌릴 수 있습니다.",
    "식당.txt": "식당에서는 정오부터 점심을 줍니다. 금요일에는 언제나 생선국이 나옵니다.",
    "보건실.txt": "몸이 아픈 학생은 보건실로 가세요. 약과 붕대는 3호에 있습니다.",
    "버스.txt": "72번 버스가 북문에 이십 분마다 섭니다. 막차는 여섯 시 반에 떠납니다.",
    "자전거.txt": "자전거는 체육관 뒤의 창고에 두세요. 관리인이 자물쇠와 펌프를 빌려줍니다.",
    "인터넷.txt": "무선 인터넷의 이름은 단풍입니다. 비밀번호는 학생증 뒷면에 적혀 있습니다.",
    "프린터.txt": "프린터는 이 층에 있습니다. 오류 E41은 종이가 걸렸다는 뜻입니다.",
    "서류.txt": "사물함 열쇠를 새로 받으려면 B7 서류를 쓰세요. 결석에는 B9 서류가 필요합니다.",
    "음악.txt": "합창단은 화요일마다 강당에서 모입니다. 관현악단은 목요일에 모입니다.",
    "역사.txt": "학교는 1962년에 화학자가 세웠습니다. 시계탑은 첫 졸업생들의 선물입니다.",
}
KOREAN_QUESTIONS = [
    Asked("도서관이 어디에 있나요?", "도서관.txt"),
    Asked("책은 몇 권까지 빌리나요?", "도서관.txt"),
    Asked("점심은 언제 먹나요?", "식당.txt"),
    Asked("배가 아프면 어디로 가나요?", "보건실.txt"),
    Asked("막차가 몇 시에 있나요?", "버스.txt"),
    Asked("자전거를 어디에 세우나요?", "자전거.txt"),
    Asked("인터넷 비밀번호가 무엇인가요?", "인터넷.txt"),
    Asked("오류 E41이 무슨 뜻인가요?", "프린터.txt"),
    Asked("사물함 열쇠를 잃어버렸어요.", "서류.txt"),
    Asked("결석하면 무엇을 내야 하나요?", "서류.txt"),
    Asked("합창단이 언제 연습하나요?", "음악.txt"),
    Asked("누가 학교를 세웠나요?", "역사.txt"),
]

_FIRST_WORDS = (
    "Silver Golden Northern Southern Little Great Swift Quiet Brave Lucky "
    "Morning Evening Winter Summer Wild Proud Happy Royal Lonely Young"
)
_SECOND_WORDS = (
    "Gull Star Wave Whale Dolphin Falcon Moon Rose Arrow Pearl "
    "Swan Otter Comet Crown Tiger Cloud Anchor Heron Lantern Fox"
)
_FACTS = [  # a sentence, its question, and the possible answers
    ("The {ship} was built in {}.", "Where was the {ship} built?", "Oslo Lima Busan Perth Porto"),
    ("It carries {}.", "What does the {ship} carry?", "timber coal wheat salt wool copper"),
    ("Its crew has {} sailors.", "How large is the crew of the {ship}?", "12 17 23 31 46 58"),
]


def made_up_ships() -> Dataset:
    """Questions that each fit only one passage, as a search needs. No ship is on both sides."""
    chance = random.Random(0)
    ships = [f"{one} {two}" for one in _FIRST_WORDS.split() for two in _SECOND_WORDS.split()]
    chance.shuffle(ships)
    questions = []
    for ship in ships:
        answers = [chance.choice(choices.split()) for _, _, choices in _FACTS]
        sentences = [fact[0].format(answer, ship=ship) for fact, answer in zip(_FACTS, answers)]
        passage = " ".join(sentences)
        for (_, question, _), answer in zip(_FACTS, answers):
            start = passage.index(answer)
            questions.append(Question(question.format(ship=ship), passage, [answer], start))
    cut = 130 * len(_FACTS)
    return Dataset(say("Generated ships (practice set)"), questions[cut:], questions[:cut])
