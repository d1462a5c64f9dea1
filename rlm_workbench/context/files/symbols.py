"""Fonts that draw signs in the place of letters: in Symbol, an m is shown as μ."""

_UNKNOWN = "\ufffd"
_PRIVATE = 0xF000  # Office often stores a sign as this plus its code in the font

# Each table has the signs for the codes from 0x20 to 0xFF, 32 to a line.
_SYMBOL = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?"
    "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    f"‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{{|}}∼{_UNKNOWN}"
    f"{_UNKNOWN * 32}"
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵"
    "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"
    f"◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪{_UNKNOWN}⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭{_UNKNOWN}"
)
# Where Unicode has a rare exact match and a common near one, as for boxes, ticks and arrows, these have the common one.
_WINGDINGS = (
    " 🖉✂✁👓🕭🕮🕯☎✆✉🖃📪📫📬📭📁📂📄🗏🗐🗄⌛🖮🖰🖲🖳🖴🖫🖬✇✍"
    "🖎✌👌👍👎☜☞☝☟🖐☺😐☹💣☠🏳🏱✈☼💧❄🕆✞🕈✠✡☪☯ॐ☸♈♉"
    f"♊♋♌♍♎♏♐♑♒♓🙰🙵●❍■☐☐❑❒⬧⧫◆❖⬥⌧⮹⌘❀✿❝❞{_UNKNOWN}"
    "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿🙢🙠🙡🙣🙞🙜🙝🙟·•"
    "▪○○○◉◎❍▪☐🟂✦★✶✴✹✵⯐⌖⟡⌑⯑✪✰🕐🕑🕒🕓🕔🕕🕖🕗🕘"
    "🕙🕚🕛⮰⮱⮲⮳⮴⮵⮶⮷🙪🙫🙕🙔🙗🙖🙐🙑🙒🙓⌫⌦⮘➢⮙⮛⮈⮊⮉⮋←"
    f"→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳⬁⬀⬃⬂▭▫✗✓☒☑{_UNKNOWN}"
)
# Of these fonts, only the signs that forms and tables use to say something.
_WINGDINGS_2 = dict(zip("OPQRSTUV\x97\x98\x99\xa2\xa3\xea", "✗✓☒☑☒☒⊗⊗●●○■☐★", strict=True))
_WINGDINGS_3 = dict(zip('!"#$fghipqrstu', "←→↑↓←→↑↓▲▼△▽◀▶", strict=True))
_WEBDINGS = dict(zip("3456acgnr", "◀▶▲▼✓☐■●✗", strict=True))


def symbol_text(text: str, font: str) -> str:
    """Returns the text as this font shows it. Only a font of signs changes it, and an unknown sign becomes U+FFFD."""
    table = _TABLES.get(font.strip("'\" ").lower())
    return text.translate(table) if table else text


def is_symbol_font(font: str) -> bool:
    return font.strip("'\" ").lower() in _TABLES


def _table(signs: str | dict[str, str]) -> dict[int, str]:
    codes = range(0x20, 0x100)
    if isinstance(signs, dict):
        signs = " " + "".join(signs.get(chr(code), _UNKNOWN) for code in codes[1:])
    table = dict(zip(codes, signs, strict=True))
    as_cp1252 = {ord(bytes([code]).decode("cp1252", "ignore") or chr(code)): table[code] for code in range(0x80, 0xA0)}
    private = {_PRIVATE + code: sign for code, sign in table.items()}
    return table | as_cp1252 | private | {0xA0: "\xa0"}


_TABLES = {
    "symbol": _table(_SYMBOL),
    "symbolmt": _table(_SYMBOL),
    "wingdings": _table(_WINGDINGS),
    "wingdings 2": _table(_WINGDINGS_2),
    "wingdings 3": _table(_WINGDINGS_3),
    "webdings": _table(_WEBDINGS),
}
