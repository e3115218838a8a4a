"""Which installed fonts can write a text."""

from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

OWN_FONT = "DejaVu Sans"  # comes with matplotlib


def covering(text: str) -> tuple[list[str], list[str]]:
    """matplotlib's own font, then others for the characters that it lacks; and the characters that no font has."""
    missing = {ord(character) for character in text if character != "\n"}
    missing -= _characters(font_manager.findfont(OWN_FONT))
    families = [OWN_FONT]
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name)):
        if not missing:
            break
        upright = font.weight == 400 and font.style == "normal"
        if upright and "Last Resort" not in font.name and missing & _characters(font.fname):  # that one draws boxes
            families.append(font.name)
            missing -= _characters(font.fname)
    return families, [chr(code) for code in sorted(missing)]


@cache
def _characters(path: str) -> frozenset[int]:
    return frozenset(FT2Font(path).get_charmap())
