"""The answer for the review of your own models."""


def my_chat_diagnosis(make_example):
    def counted(chat, limit):
        return [target for target in make_example(chat, limit)[1] if target != -100]

    known = {(8, 9, 0, 7, 0): "healthy", (7, 0): "last", (8, 9, 7): "end", (8, 9, 0, 7): "shift"}
    name = known.get(tuple(counted([[5, 5], [8, 9], [6], [7]], 50)), "questions")
    return "cut" if name == "healthy" and 0 in counted([[5], [8] * 20], 6) else name


OTHER_ANSWERS = {"my_chat_diagnosis": my_chat_diagnosis}
