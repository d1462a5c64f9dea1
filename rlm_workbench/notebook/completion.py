"""Tab completion on the magics' lines."""

from typing import Any

from IPython.core.completer import CompletionContext, SimpleCompletion, SimpleMatcherResult, context_matcher

from rlm_workbench.notebook import flags
lazy from rlm_workbench.contracts import BUILT_IN


def register(ipython: Any) -> None:
    @context_matcher(priority=100)  # type: ignore[untyped-decorator]
    def match(context: CompletionContext) -> SimpleMatcherResult:
        *before, word = context.text_until_cursor.lstrip().split(" ")
        variables = [name for name in ipython.user_ns if name[0] != "_" and name not in ipython.user_ns_hidden]
        found = [one for one in _candidates([one for one in before if one], word, variables) if one.startswith(word)]
        # IPython replaces only its own idea of the word, which stops at a dash.
        cut = len(word) - len(context.token)
        return {"completions": [SimpleCompletion(one[cut:], type="param") for one in found], "suppress": bool(found)}

    matchers = ipython.Completer.custom_matchers
    matchers[:] = [*(one for one in matchers if getattr(one, "__module__", "") != __name__), match]


def _candidates(before: list[str], word: str, variables: list[str]) -> list[str]:
    if before == ["%rlm"]:
        return list(flags.COMMANDS)
    parsers = {"%%rlm": flags.ASK, "%%rlm_cell": flags.CELL} | {
        f"%rlm {name}": one for name, one in flags.PARSERS.items()
    }
    parser = parsers.get(" ".join(before[:1])) or parsers.get(" ".join(before[:2]))
    if parser is None:
        return []
    if word.startswith("-"):
        return flags.flags_of(parser)
    named = {"--contract": sorted(BUILT_IN), "--model": ["manual"]}
    return flags.CHOICES.get(before[-1]) or named.get(before[-1], []) + variables
