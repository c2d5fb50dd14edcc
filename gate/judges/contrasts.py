"""Words that rule each other out: a rule for employees says nothing about contractors."""

from gate.text.lexicon import entries
from gate.text.terms import stem, words

Option = tuple[tuple[str, ...], ...]
CHOICES: tuple[tuple[Option, ...], ...] = tuple(
    tuple(tuple(tuple(map(stem, words(name))) for name in option.split("/")) for option in line.split(", "))
    for line in entries("rival_words")
)
_BY_FIRST_WORD: dict[str, list[tuple[int, int, tuple[str, ...]]]] = {}
for _choice, _options in enumerate(CHOICES):
    for _option, _names in enumerate(_options):
        for _name in _names:
            _BY_FIRST_WORD.setdefault(_name[0], []).append((_choice, _option, _name))


def options_named(text: str) -> dict[int, dict[int, str]]:
    """For each choice that the text touches, the options that it names, in its own words."""
    found = words(text)
    stems = [stem(word) for word in found]
    named: dict[int, dict[int, str]] = {}
    for place, first in enumerate(stems):
        for choice, option, name in _BY_FIRST_WORD.get(first, ()):
            if tuple(stems[place : place + len(name)]) == name:
                named.setdefault(choice, {}).setdefault(option, " ".join(found[place : place + len(name)]))
    return named


def rival_options(
    asked: dict[int, dict[int, str]], stated: dict[int, dict[int, str]]
) -> list[tuple[int, str, str]]:
    """Each choice on which two texts differ, with the first text's word and the second's."""
    return [
        (choice, next(iter(options.values())), next(iter(stated[choice].values())))
        for choice, options in asked.items()
        if choice in stated and not options.keys() & stated[choice].keys()
    ]
