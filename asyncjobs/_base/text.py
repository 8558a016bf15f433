"""Users' text: checked on the way in, made harmless on the way out."""

import functools
import inspect
import re
from collections.abc import Callable, Collection, Iterable

# In characters. Each fits an entry of a PostgreSQL index, at four bytes a character.
MAX_LABEL = 255
MAX_KEY = 600

# Controls, surrogates, and the characters that reorder or break lines.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def _escaped(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def printable(text: str, *, multiline: bool = False) -> str:
    """Spell out whatever a terminal or a log would act on."""
    if multiline:
        return "\n".join(map(printable, text.split("\n")))
    return text if text.isascii() and text.isprintable() else _UNPRINTABLE.sub(_escaped, text)


def storable(text: str, limit: int) -> str:
    """Spell out what a database would refuse, and cut the middle out of a text that is too long."""
    if len(text) > limit:
        text = f"{text[: limit // 2]} [...] {text[-limit // 2 :]}"
    return _UNSTORABLE.sub(_escaped, text)


def label(text: str, option: str, limit: int = MAX_LABEL) -> str:
    """Check a name, key, queue or tag."""
    if not isinstance(text, str):
        raise TypeError(f"{option} must be a string, not {text!r}")
    if not 0 < len(text) <= limit or _UNSTORABLE.search(text):
        raise ValueError(
            f"{option} must be 1 to {limit} characters, without NUL or lone surrogates, "
            f"not {text[:60]!r}"
        )
    return str.__str__(text)  # a plain str, also for an enum member


def labels(texts: str | Iterable[str], option: str) -> tuple[str, ...]:
    """Check several labels. A lone string is one label, not a sequence of letters."""
    each = texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]
    return tuple(dict.fromkeys(label(text, option) for text in each))


def whole_number(value: int, option: str, *, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int):
        raise TypeError(f"{option} must be a whole number, not {value!r}")
    if not least <= value < 2**31:
        raise ValueError(f"{option} must be from {least} to {2**31 - 1}, not {value}")
    return int(value)


def nearest(word: object, choices: Iterable[str]) -> str:
    """The end of an error message: the choice nearest to a wrong word, or else the choices."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(str(word).casefold(), by_folded, n=1):
        return f"did you mean {by_folded[close[0]]!r}?"
    shown = ", ".join(map(repr, list(by_folded.values())[:12]))
    return f"choose from {shown}" + (", ..." * (len(by_folded) > 12)) if shown else "there are none"


def refuse_unknown(options: Iterable[str], known: Collection[str], where: str) -> None:
    for option in options:
        if option not in known:
            raise TypeError(f"{where} has no option {option!r}; {nearest(option, known)}")


def suggesting_options[**P](init: Callable[P, None]) -> Callable[P, None]:
    """Have a constructor answer a misspelt keyword with the nearest one."""
    known = list(inspect.signature(init).parameters)[1:]

    @functools.wraps(init)
    def checking(*args: P.args, **kwargs: P.kwargs) -> None:
        refuse_unknown(kwargs, known, init.__qualname__.partition(".")[0])
        init(*args, **kwargs)

    return checking
