"""One name for a key, whichever library heard it and wherever the layout puts it."""

from collections.abc import Collection

from study.design.base import PUNCTUATION

# What X11 calls the keypad's 0 to 9 while Num Lock is off.
_UNLOCKED = (
    "insert",
    "end",
    "down",
    "page_down",
    "left",
    "begin",
    "right",
    "home",
    "up",
    "page_up",
)
_MARKS = {
    "`": "grave quoteleft",
    "-": "minus num_minus num_subtract",
    "=": "equal num_equal",
    "[": "bracketleft",
    "]": "bracketright",
    "\\": "backslash",
    ";": "semicolon",
    "'": "apostrophe",
    ",": "comma num_separator",
    ".": "period num_decimal num_delete",
    "/": "slash num_divide",
    "+": "num_add",
    "*": "num_multiply num_multiple",
}
_OVER_DIGITS = (*"^%=*/",)  # A French or Czech keyboard types other marks there without Shift.
_NAMES = {
    "num_enter": "return",
    **{name: mark for mark, names in _MARKS.items() for name in names.split()},
    **{f"num_{digit}": str(digit) for digit in range(10)},
    **{f"num_{name}": str(digit) for digit, name in enumerate(_UNLOCKED)},
}


def key_name(name: str, typed: str = "", used: Collection[str] = ()) -> str:
    """The name that a study file has for a key.

    Parameters
    ----------
    name
        PsychoPy's name for it, which may be that of its place on a US keyboard.
    typed
        The character that it types, if known. A Latin letter outranks the place, so that Y is Y
        on a German keyboard. A Cyrillic or Greek one does not, since those keys show both.
        Punctuation outranks it too.
    used
        The study's keys. Only a mark among them outranks a digit, so a scanner that sends Shift
        with 5 may be given as either "%" or "5".
    """
    name = name.lower()
    if typed.isascii() and typed.isalpha():
        return typed.lower()
    if len(name) == 1 and name.isalpha() and "!" <= typed <= "~":
        return typed  # A French keyboard has its comma in M's place.
    name = _NAMES.get(name, name)
    marks = {*_OVER_DIGITS}.intersection(used) if name.isdecimal() else PUNCTUATION
    return typed if typed in marks else name
