"""One paragraph as lines of glyphs.

The rules are Unicode's, as three libraries have them: ICU says where a line may break, python-bidi
which way each letter runs, and HarfBuzz how letters join. Lengths are in ems, the letters' size.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import uharfbuzz as hb
from bidi import get_display
from fontTools.unicodedata import script
from icu4py.breakers import CharacterBreaker, LineBreaker

from study.typesetting.fonts import Font, Fonts

DIRECTION_MARKS = {False: "\u200e", True: "\u200f"}  # by whether it is from right to left
_SHARED_SCRIPTS = ("Zyyy", "Zinh", "Zzzz")  # spaces, digits, punctuation and accents
_SOFT_HYPHEN = "\xad"
_CONTEXT = 5  # characters on each side of a run, which decide how its ends join


class Glyph(NamedTuple):
    font: Font
    number: int  # in its font, where 0 is the box that stands for a missing letter
    x: float
    y: float


class Line(NamedTuple):
    start: int  # in the paragraph's text
    end: int
    width: float
    right_to_left: bool
    glyphs: list[Glyph]  # from the left
    edges: dict[int, tuple[float, float]]  # by a letter's index, the x where it begins and ends

    def cursor_x(self, index: int) -> float:
        """Just after the letter before `index`, in that letter's own direction."""
        if before := [start for start in self.edges if start < index]:
            return self.edges[max(before)][1]
        return self.edges[self.start][0] if self.start in self.edges else 0.0


class _Style(NamedTuple):
    level: int  # odd from right to left, and higher for a phrase within a phrase
    script: str
    font: Font


def letters_of(text: str) -> list[str]:
    """What a reader takes for single letters: each has its accents and vowel signs."""
    return list(CharacterBreaker(text, ""))


def runs_right_to_left(text: str) -> bool:
    """Most of the words decide, since a Hebrew sentence may well begin with the name of a key."""
    if text.startswith(tuple(DIRECTION_MARKS.values())):
        return text[0] == DIRECTION_MARKS[True]
    votes = []
    for word in text.split():
        kinds = [kind for kind in map(unicodedata.bidirectional, word) if kind in ("L", "R", "AL")]
        if kinds and kinds != ["L"]:
            votes.append(1 if kinds[0] != "L" else -1)
    return (sum(votes) or sum(votes[:1])) > 0


class Paragraph:
    def __init__(self, text: str, fonts: Fonts, right_to_left: bool | None = None) -> None:
        # Tabs and other control characters have no shape. Indices stay those of `text`.
        self.text = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028\u2029]", " ", text)
        self.right_to_left = runs_right_to_left(text) if right_to_left is None else right_to_left
        self._styles = list(self._styled(fonts))
        advances = [0.0] * len(text)
        for index, (begins, ends) in self.line(0, len(text)).edges.items():
            advances[index] = abs(ends - begins)
        self._reach = [0.0, *accumulate(advances)]

    def spans(self, width: float) -> list[tuple[int, int]]:
        """Where each line starts and ends, if none may be wider than this."""
        starts = [0]
        for start, end in self._unbreakable(width):
            if start > starts[-1] and self._width(starts[-1], end) > width:
                starts.append(start)
        return list(pairwise([*starts, len(self.text)]))

    def line(self, start: int, end: int, *, trimmed: bool = False) -> Line:
        """`trimmed` leaves out the spaces at its end."""
        glyphs, x = [], 0.0
        edges: dict[int, tuple[float, float]] = {}
        last = start + len(self.text[start:end].rstrip()) if trimmed else end
        for style, first, after in self._runs_from_the_left(start, last):
            em = style.font.face.upem
            for index, cluster in groupby(self._shaped(style, first, after), lambda g: g[0]):
                left = x
                for _, number, place in cluster:
                    at = (x + place.x_offset / em, place.y_offset / em)
                    glyphs.append(Glyph(style.font, number, *at))
                    x += place.x_advance / em
                edges[index] = (x, left) if style.level % 2 else (left, x)
        return Line(start, end, x, self.right_to_left, glyphs, edges)

    def _width(self, start: int, end: int) -> float:
        return self._reach[start + len(self.text[start:end].rstrip())] - self._reach[start]

    def _unbreakable(self, width: float) -> Iterator[tuple[int, int]]:
        """Words, but single letters where a word, such as a web address, is wider than a line."""
        start = 0
        for end in accumulate(map(len, LineBreaker(self.text, ""))):
            if self.text[end - 1] == _SOFT_HYPHEN and end < len(self.text):
                continue
            if self._width(start, end) <= width:
                yield start, end
            else:
                lengths = map(len, letters_of(self.text[start:end]))
                yield from pairwise(accumulate(lengths, initial=start))
            start = end

    def _styled(self, fonts: Fonts) -> Iterator[_Style]:
        """One for each character. Spaces and punctuation go with the letters before them."""
        levels, index = self._levels(), 0
        own = next((s for s in map(script, self.text) if s not in _SHARED_SCRIPTS), "Latn")
        font = fonts.used[0]
        for letter in letters_of(self.text):
            if not (shared := script(letter[0]) in _SHARED_SCRIPTS):
                own = script(letter[0])
            if not (shared and font.draws(letter)):
                font = fonts.for_letter(letter) or fonts.used[0]
            yield from [_Style(levels[index], own, font)] * len(letter)
            index += len(letter)

    def _levels(self) -> list[int]:
        if not self.text or (self.text.isascii() and not self.right_to_left):
            return [0] * len(self.text)
        # The library gives its levels only in this report, which has one for each byte of UTF-8.
        report = str(get_display(self.text, base_dir="LR"[self.right_to_left], debug=True))
        by_byte = re.findall(r"\d+", report.rpartition("levels: [")[2].partition("]")[0])
        offsets = accumulate((len(character.encode()) for character in self.text[:-1]), initial=0)
        return [int(by_byte[offset]) for offset in offsets]

    def _runs_from_the_left(self, start: int, end: int) -> list[tuple[_Style, int, int]]:
        runs = []
        for style, alike in groupby(self._styles[start:end]):
            runs.append((style, start, start := start + len(list(alike))))
        # Rule L2 of Unicode's bidirectional algorithm: reverse each level, from the innermost.
        for level in range(max((run[0].level for run in runs), default=0), 0, -1):
            groups = groupby(runs, partial(_is_within, level))
            runs = [run for inner, group in groups for run in list(group)[:: -1 if inner else 1]]
        return runs

    def _shaped(
        self, style: _Style, start: int, end: int
    ) -> Iterator[tuple[int, int, hb.GlyphPosition]]:
        """Each glyph from the left: the index of its letter, its number and its position."""
        buffer, offset = hb.Buffer(), max(0, start - _CONTEXT)
        around = [ord(character) for character in self.text[offset : end + _CONTEXT]]
        buffer.add_codepoints(around, start - offset, end - start)
        buffer.direction, buffer.script = "rtl" if style.level % 2 else "ltr", style.script
        hb.shape(style.font.shaper, buffer)
        for glyph, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            yield offset + glyph.cluster, glyph.codepoint, position


def _is_within(level: int, run: tuple[_Style, int, int]) -> bool:
    return run[0].level >= level
