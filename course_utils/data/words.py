"""Splitting plain text into the words that a tagger was trained on."""

import regex

# The rules are English ones, and follow Universal NER and CoNLL-2003. The two differ over hyphens:
# Universal NER splits most of them off. CoNLL-2003 keeps a name such as Jean-Paul whole, as we do.
_WORD = regex.compile(
    r"""
      (?: https?:// | www\. ) [^\s<>"]* [\w/]           # web addresses
    | \w [\w.+-]{0,63} @ \w+ (?: [.-] \w+ )*            # email addresses
    | (?: \p{Latin} \p{M}* \. ){2,}
      (?: (?! \w ) | (?= (?&new_word) ) )               # U.S. and a.m., and J.K. in J.K.Rowling
    | (?: Mrs? | Ms | Drs? | Prof | St | Mt | Jr | Sr | Capt | Gen | Gov | Sen | Rep
        | Inc | Corp | Co | Ltd | Ph\.D | vs | etc
        | Jan | Feb | Aug | Sept? | Oct | Nov | Dec
      ) \. (?: (?! [\w.] ) | (?= (?&new_word) ) )       # common abbreviations
    | (?! I\. ) \p{Lu} \p{M}* \.
      (?= \s+ \p{Lu} | (?&new_word) )                   # the initial in George W. Bush
    | \d+ (?: [,:/] \d+ )+ (?: \. \d+ )?                # 1,000.5 and 12:30 and 3/9/2005
    | ['’] (?i: s | m | d | re | ve | ll ) (?! [\w'’] ) # an ending alone, as in Inc.'s
    | \w+ (?:
          [-&] \w+                                      # Jean-Paul and AT&T
        | ['’] \w+                                      # O'Brien and don't
        | \. (?! (?&new_word) ) \w+                     # 3.5 and bbc.co.uk, but not end.Next
      )*
    | [:;] -? [()DP] (?! \w )                           # :-)
    | [.!?]+                                            # ... and ?!
    | ( [-=*+<>$] ) \1+                                 # -- and ***
    | (?= \S ) \X                                       # any other character, or one whole emoji
    (?(DEFINE) (?P<new_word> \p{Lu} \p{M}* \p{Ll} | \p{Hangul} ) )  # after a full stop
    """,
    regex.VERBOSE,
)
_CONTRACTION = regex.compile(r"(?<=\w)(?:n['’]t|['’](?:s|m|d|re|ve|ll))$", regex.IGNORECASE)


def split_words(text: str) -> list[tuple[int, int]]:
    """The start and end of each word, so that `text[start:end]` is the word as it was written.

    Punctuation and the endings of contractions are words of their own: "don't" is "do" and "n't".
    A Korean word keeps its particle.
    """
    words = []
    for match in _WORD.finditer(text):
        start, end = match.span()
        endings: list[tuple[int, int]] = []
        contraction = _CONTRACTION.search(text, start, end)
        while contraction and contraction.start() > start:  # "shouldn't've" has two
            endings.insert(0, contraction.span())
            end = contraction.start()
            contraction = _CONTRACTION.search(text, start, end)
        words += [(start, end), *endings]
    return words
