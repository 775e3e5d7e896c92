"""Escapes any text for LaTeX, without relying on a package."""

import re
import unicodedata

_ESCAPES = {character: "\\" + character for character in "&%$#{}"} | {
    "_": r"\_\allowbreak{}",
    "/": r"/\allowbreak{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "*": "{*}",
    "λ": r"$\lambda$",
    "±": r"$\pm$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}
_KNOWN_TO_EVERY_ENGINE = "ßæÆøØœŒłŁ‘’“”–—°×µ…"  # noqa: RUF001
_ACCENT_COMMANDS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING MACRON}": "=",
    "\N{COMBINING BREVE}": "u",
    "\N{COMBINING DOT ABOVE}": ".",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "H",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING CEDILLA}": "c",
}
_GREEK_WITH_A_COMMAND = "αβγδεζηθικμνξπρστυφχψω"


def _escape_character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if " " <= character <= "~" or character in _KNOWN_TO_EVERY_ENGINE:
        return character

    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(accents) == 1 and accents[0] in _ACCENT_COMMANDS:
        return rf"\{_ACCENT_COMMANDS[accents[0]]}{{{letter}}}"
    if character in _GREEK_WITH_A_COMMAND:
        # The last word of "GREEK SMALL LETTER ALPHA" is the command.
        return rf"$\{unicodedata.name(character).split()[-1].lower()}$"

    # pdfLaTeX would stop at any other character, so its code point stands in for it.
    return f"{{[}}U+{ord(character):04X}]"


def latex_text(text: str) -> str:
    """Return LaTeX that shows the text as it is, on one line."""
    one_line = unicodedata.normalize("NFC", " ".join(text.split()))
    escaped = "".join(_escape_character(character) for character in one_line)
    # LaTeX would join the two hyphens of "--limit" into a dash.
    escaped = re.sub(r"-(?=-)", "-{}", escaped)
    return escaped.replace(r" $\pm$ ", r"\,$\pm$\,")
