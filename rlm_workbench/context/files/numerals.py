"""A list's numbers in the formats of word processors, by Word's names for them."""

from rlm_workbench.context.files.layout import list_number

_STYLES = {
    "lowerLetter": "lower_alpha",
    "upperLetter": "upper_alpha",
    "lowerRoman": "lower_roman",
    "upperRoman": "upper_roman",
}
_SERIES = {
    "cardinalText": "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve".split(),  # noqa: SIM905
    "ordinalText": "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth".split(),  # noqa: SIM905
    "russianLower": list("абвгдежзиклмнопрстуфхцчшщыэюя"),
    "russianUpper": list("АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ"),
    "decimalEnclosedCircle": list("①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"),
    "ganada": list("가나다라마바사아자차카타파하"),
    "ideographTraditional": list("甲乙丙丁戊己庚辛壬癸"),
}
_COUNTED_IN_HAN = ("chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCountingThousand")


def numeral(number: int, form: str) -> str:
    """Returns the number as written in this format, or in digits if the format is not known here."""
    if form in ("none", "bullet"):
        return ""
    if form == "decimalZero":
        return f"{number:02}"
    if form in _COUNTED_IN_HAN and 0 < number < 100:
        digits = ["", *"一二三四五六七八九"]
        tens, ones = divmod(number, 10)
        return (f"{digits[tens]}十".removeprefix("一") if tens else "") + digits[ones]
    if 0 < number <= len(_SERIES.get(form, ())):
        return _SERIES[form][number - 1]
    return list_number(number, _STYLES.get(form, "decimal"))
