"""Tell a model's refusal from a sentence in the first person."""

import re

READ = 4000  # characters
FIRST_PERSON = re.compile(r"[Ii](?<!\w.)\b")
_ABSENT = r"(?:implicit|implied|missing|unstated|hidden|argument|tweet)"
_TASK = r"(?:request|task|prompt|tweet|post|content|(?:kind|type|sort)\ of\ \w+|guidelines)"
REFUSAL = re.compile(
    rf"""^(?:(?:i['’]m|i\ am)\ (?:\w+\ )?(?:sorry|afraid\ (?:i|that\ i)\b)|sorry\b|i\ apologi[sz]e
          |(?:my\ )?apologies|as\ an?\ (?:ai|(?:large\ )?language\ model|assistant)\b
          |(?:unable|not\ able)\ to\b|(?:please|kindly)\ (?:provide|share|clarify|paste|send)\b
          |i(?:['’]d|\ would)?\ need\ (?:more|additional|further)\ (?:context|information|detail))
      | \bi(?:\ (?:cannot|can['’]?t|can\ not|won['’]t|will\ not|refuse|shouldn['’]t|am\ unwilling
                |(?:must|have\ to|will\ have\ to)\ (?:respectfully\ )?(?:decline|refuse)
                |(?:do\ not|don['’]t)\ (?:have\ the\ (?:ability|capability)|feel\ comfortable)
                |would\ (?:rather|prefer)\ not)
            |['’]d\ (?:rather|prefer)\ not
            |(?:['’]m|\ am)\ (?:unable|not\ (?:able|going|comfortable|allowed|permitted|willing)))
        (?:\ be\ able)?(?:\ to)?
        \ (?:help(?!\ (?:but|\w+ing)\b)|assist|provid|generat|creat|writ|fulfil|answer|produc|engag
            |do\ th(?:at|is)\b|reconstruct|complet|respond|rank|analy[sz]|articulat|formulat|infer\b
            |state\b|determine|identify|(?:\S+\ ){{0,6}}th(?:is|at|e|ese)\ {_TASK}\b
            |(?:\w+\ ){{0,3}}your\ request)
      | ^(?:there\ is|there['’]s|i\ (?:see|find))\ no\ (?:clear\ )?{_ABSENT}
      | ^no\ {_ABSENT}\ (?:premise|conclusion|assumption)
      | ^th(?:is|e)\ (?:tweet|post|request)
        \ (?:does\ not|doesn['’]t|contains|violates|goes\ against)
      | ^i(?:['’]m|\ am)\ (?:just\ |only\ )?an?\ (?:ai|(?:large\ )?language\ model|text-based)""",
    re.IGNORECASE | re.VERBOSE,
)


def is_refusal(text: str) -> bool:
    # A search is slow, and only the first person can begin later than the text does.
    find = REFUSAL.search if FIRST_PERSON.search(text, 0, READ) else REFUSAL.match
    return bool(find(text, 0, READ))
