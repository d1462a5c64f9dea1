"""Scorers: each takes an answer and what was expected, and gives a score from 0 to 1."""

import inspect
import numbers
import re
import sys
import unicodedata
from collections.abc import Callable, Hashable, Mapping
from decimal import Decimal
from typing import Any

from rlm_workbench.api import Run
from rlm_workbench.context import Context, Span, check_quote, intersect
from rlm_workbench.errors import Error

__all__ = ["evidence_recall", "exact", "mentions", "numeric", "pair_f1", "phrase", "set_f1"]

Scorer = Callable[..., Any]
_NUMBER = re.compile(r"(?<![\w.])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+", re.M)
_NOTHING = ("", "none", "no pairs")
_LONGEST_POINTER = 4_000  # a ref to a whole document would otherwise recall all that is in it


def exact(answer: Any, expected: Any) -> float:
    """1 if they are the same, apart from case, spacing, and quotes or a full stop round a text."""
    return float(_key(answer) == _key(expected))


def phrase(answer: Any, expected: Any) -> float:
    """1 if the expected words stand in the answer, as whole words. A yes or no must be its first word."""
    wanted, text = _folded(expected), _folded(answer)
    if wanted in ("yes", "no"):
        return float(re.findall(r"\w+", text)[:1] == [wanted])
    unsigned = r"(?<!^-)(?<!\W-)" * wanted[:1].isdigit()
    return float(bool(re.search(rf"(?<!\w)(?<!\d[.,]){unsigned}{re.escape(wanted)}(?![.,]\d)(?!\w)", text)))


def mentions(answer: Any, expected: Any) -> float:
    """The share of the expected terms that occur in the answer. A term may be a stem; a number must be whole."""
    terms, text = [_folded(term) for term in ([expected] if isinstance(expected, str) else expected)], _folded(answer)
    if not terms or not all(terms):
        raise ValueError("it needs a list of terms, none of them empty")
    patterns = (
        r"(?<!\d)(?<!\d[.,])" * term[0].isdigit() + re.escape(term) + r"(?![.,]?\d)" * term[-1].isdigit()
        for term in terms
    )
    return sum(bool(re.search(pattern, text)) for pattern in patterns) / len(terms)


def numeric(answer: Any, expected: Any) -> float:
    """OOLONG's score: 0.75 to the power of the error. A text must hold one number, or one in bold."""
    wanted, given = _number(expected), _number(answer)
    if wanted is None:
        raise ValueError("it needs a number")
    return 0.0 if given is None else float(0.75 ** abs(given - wanted))


def set_f1(answer: Any, expected: Any) -> float:
    """F1 over items, in any order. A text is split at lines, or if it is one line, at commas and semicolons."""
    return _f1(set(map(_key, _items(answer))), set(map(_key, _items(expected))))


def pair_f1(answer: Any, expected: Any) -> float:
    """F1 over pairs, where (a, b) is (b, a). In a text, each pair stands in brackets or on a line of its own."""
    return _f1(_pairs(answer), _pairs(expected))


def evidence_recall(run: Run, expected: Any) -> float:
    """The share of the expected passages (refs, quotes, or dicts with a quote) that a verified citation overlaps."""
    if run.context is None:
        raise Error("Evidence is found in the context. Open the run with it: rlm.open_run(path, context).")
    wanted, offered = evidence_spans(run.context, expected), run.journal.state.answer
    cited = [
        one.span
        for one in (offered.citations if offered else [])
        if one.verified and one.span and (one.quote or one.span[1] - one.span[0] <= _LONGEST_POINTER)
    ]
    return sum(any(intersect([span], [other]) for other in cited) for span in wanted) / len(wanted)


def evidence_spans(context: Context, expected: Any) -> list[Span]:
    spans = []
    for one in expected if isinstance(expected, list | tuple) else [expected]:
        ref, quote = (one.get("ref") or one.get("document"), one.get("quote")) if isinstance(one, dict) else (None, one)
        found = check_quote(context, str(quote), ref) if quote else None
        try:
            spans.append(found.span if found and found.verified and found.span else context.resolve(quote or ref or ""))
        except Error:
            raise Error(f"The evidence {one!r:.120} is not in the context. Give a ref or an exact quote.") from None
    if not spans:
        raise Error("The list of evidence is empty. Give refs or exact quotes, or leave it out.")
    return spans


BY_NAME: dict[str, Scorer] = {
    each.__name__: each for each in (exact, phrase, mentions, numeric, set_f1, pair_f1, evidence_recall)
}


def choose(scorer: str | Scorer | None, expected: Any) -> Scorer | None:
    """The scorer that is named, or else the one that suits the expected value. None where nothing is expected."""
    if isinstance(scorer, str):
        if scorer not in BY_NAME:
            raise Error(f"There is no scorer {scorer!r}. Give a function, or one of {', '.join(BY_NAME)}.")
        return BY_NAME[scorer]
    if scorer is not None and not callable(scorer):
        raise Error(f"A scorer is a name or a function, not {scorer!r:.60}.")
    if scorer is not None or expected is None:
        return scorer
    if callable(expected):
        return expected  # type: ignore[no-any-return]
    if isinstance(expected := _plain(expected), list):
        pairs = expected and all(isinstance(each, list) and len(each) == 2 for each in map(_plain, expected))
        return pair_f1 if pairs else set_f1
    if isinstance(expected, numbers.Real) and not isinstance(expected, bool) and expected % 1 == 0:
        return numeric
    return exact if isinstance(expected, Mapping) else phrase


def parameters(scorer: Scorer) -> list[str]:
    """What to pass it, in order: "answer", then "expected", and "run" where a parameter has that name."""
    order = ["answer", "expected"]
    try:
        declared = list(inspect.signature(scorer).parameters.values())
    except ValueError:  # a built-in, such as bool
        return order[:1]
    if not declared or sum(p.default is p.empty and p.name != "run" for p in declared) > len(order):
        raise Error("A scorer takes (answer) or (answer, expected). A parameter named run gets the run.")
    names = []
    for each in declared:
        if each.name in ("run", "expected"):
            names.append(each.name)
        elif each.default is each.empty and each.kind is not each.VAR_KEYWORD:
            names.append(next(name for name in order if name not in names))
        else:
            break
    return names


def apply(scorer: Scorer, answer: Any, expected: Any, run: Run | None) -> float:
    given = {"answer": answer, "expected": expected, "run": run}
    score = _plain(scorer(*(given[name] for name in parameters(scorer))))
    if not isinstance(score, numbers.Real) or not 0 <= float(score) <= 1:
        raise ValueError(f"it gave {score!r:.40}, and a score is True, False or a number from 0 to 1")
    return float(score)


def _plain(value: Any) -> Any:
    """Models as dicts, and tables, arrays, tuples and sets as lists."""
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if hasattr(value, "columns"):
        return [row[0] if len(row) == 1 else list(row) for row in value.itertuples(index=False)]
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else list(value) if isinstance(value, tuple) else value


def _text(value: Any) -> str:
    """The values in an answer, without the names of its fields: those are the contract's words."""
    if isinstance(value := _plain(value), Mapping | list):
        return "\n".join(map(_text, value.values() if isinstance(value, Mapping) else value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _folded(value: Any) -> str:
    text = unicodedata.normalize("NFKC", _text(value)).casefold().replace("’", "'").replace("−", "-")
    text = " ".join(re.sub(r"\*\*|`", "", text).split()).lstrip("\"'“").rstrip("\"'”.")
    return {"true": "yes", "false": "no"}.get(text, text)


def _key(value: Any) -> Hashable:
    if isinstance(value := _plain(value), Mapping):
        return frozenset((_key(name), _key(inner)) for name, inner in value.items())
    if isinstance(value, list):
        return tuple(map(_key, value))
    text = _folded(value)
    return Decimal(text.replace(",", "")) if _NUMBER.fullmatch(text) and not re.match(r"0\d", text) else text


def _number(value: Any) -> float | None:
    if isinstance(value := _plain(value), int | float) and not isinstance(value, bool):
        return float(value) if abs(value) < sys.float_info.max else None
    for text in (" ".join(re.findall(r"\*\*(.+?)\*\*", _text(value))), _text(value)):
        if len(found := {float(each.replace(",", "")) for each in _NUMBER.findall(_folded(text))}) == 1:
            return found.pop()
    return None


def _items(value: Any) -> list[Any]:
    if not isinstance(value := _plain(value), str):
        return list(value) if isinstance(value, Mapping | list) else [] if value is None else [value]
    text = _BULLET.sub("", value).strip().strip("[]{}")
    pieces = text.splitlines() if "\n" in text else re.split(r"[,;]", text)
    return [] if _folded(text) in _NOTHING else [piece.strip(" ,;") for piece in pieces if piece.strip(" ,;")]


def _pairs(value: Any) -> set[Hashable]:
    if isinstance(value, str):
        value = re.findall(r"[(\[]([^()\[\]]+,[^()\[\]]+)[)\]]", value) or _BULLET.sub("", value).splitlines()
    members = (_members(pair) for pair in _items(value) if _folded(pair) not in _NOTHING)
    return {frozenset(map(_key, each)) for each in members}


def _members(pair: Any) -> list[Any]:
    if isinstance(pair, str):
        return re.split(r",|;| and | & | - ", pair.strip("()[] "))
    return list(pair.values()) if isinstance(pair, Mapping) else _items(pair)


def _f1(given: set[Hashable], wanted: set[Hashable]) -> float:
    return 2 * len(given & wanted) / (len(given) + len(wanted)) if given or wanted else 1.0
