"""Which strategy suits a question and its context, by rules that need no model."""

import math
import re
from typing import Literal, NamedTuple

from rlm_workbench.context import Context
from rlm_workbench.engine.findings import is_one_table
from rlm_workbench.jobs.meter import Meter
from rlm_workbench.journal.budget import Budget
from rlm_workbench.models import Limits, estimate_tokens

Work = Literal["conflicts", "pairs", "complete", "connected", "gist", "local"]

PLAIN_TOKENS, DENSE_TOKENS, FEW_DOCUMENTS = 30_000, 50_000, 10
_TINY_TOKENS, _LONG_DOCUMENT_TOKENS = 1_000, 5_000
_CODE = {"python", "javascript", "typescript", "tsx", "go", "rust", "java", "c", "cpp", "code", "notebook"}
_ROWS = {"table", "records", "workbook", "log"}
_SAMPLES, _SAMPLE_CHARS = 32, 2_000
_FRAMING_TOKENS, _TOKENS_A_DOCUMENT = 300, 20  # what a plain prompt adds to the text
_BESIDE_THE_REPLY = 0.8  # the share of a budget that a reply's cap always leaves

WORK: dict[Work, str] = {
    "conflicts": "sets statements against each other",
    "pairs": "relates items to one another",
    "complete": "needs every item, so one that is missed makes it wrong",
    "connected": "needs facts from several places to be connected",
    "gist": "asks for the gist of the whole",
    "local": "has an answer that stands in one place",
}

_UNITS = r"(?:(?:business|working|calendar) )?(?:second|minute|hour|day|week|month|year|dollar|euro|point|mile)s"
_PLURAL = r"(?!(?:is|was|does|has|its|this|happens|\w+(?:ss|us|is))\b)\w+s"
# In order: the first kind of work with a cue in the question is taken.
_CUES: dict[Work, str] = {
    "conflicts": r"conflict(?!s? of interest)\w*|contradict\w*|inconsisten\w+|disagree\w*|at odds|discrepanc\w+",
    "pairs": r"pairs|duplicates|compare|comparison|in common|overlap\w*|differ|differences? between",
    "complete": (
        r"(?<!at )all (?:the|of|\w+s)|(?:find|list|show|extract|name) all|every(?:one|thing|where)?|each|enumerate"
        rf"|(?:^|(?<=[.?!] )|(?<=please )|(?<=and ))(?:list|count|rank|classify|categori[sz]e|tabulate|group)"
        rf"|how many (?!{_UNITS})|how often|(?:most|least) (?:common|frequent|often)\w*"
        r"|(?:share|percentage|fraction) of|top \d+|distribution of|(?:what|which) (?:kinds|types|sorts) of"
        rf"|which {_PLURAL}|(?:which|what) (?:\w+ )?{_PLURAL} (?:are|were|have|do|did|lack|mention|contain|use)"
    ),
    "connected": (
        r"root cause|reconstruct|trace|timeline|what (?:caused|led to|went wrong)|(?:borne|bear\w*) out|supported by"
        r"|how (?:did|has|have) [^?.]{1,60} changed?"
        r"|across|throughout|over time|evolve\w*|end to end|finally|in the end|as amended|stands? (?:today|now)"
        r"|after (?:the|all|any) amendments?|diagnose|audit (?:the|this|these)"
    ),
    "gist": (
        r"summar(?:i[sz]e|y of)|a (?:\w+ )?summary|gist|overview|tl;?dr|about\?|th(?:is|e) \w+ asking"
        r"|(?:main|key) (?:point|idea|theme|finding|takeaway)s?"
    ),
}
_COMPUTED = r"total|sum|average|mean|median|highest|lowest|largest|smallest|most|least|trend|number of"
_CAUSAL = r"why|comes? from|how does|what happens|where can|explain|what causes|goes wrong|bugs?|fails?"
_SWEEPING = rf"(?:is|are) there any\w*|(?:what are|find|identify|name) (?:[\w'’]+ ){{0,3}}{_PLURAL}"
_HOW_TO = r"^(?:how (?:do|can|should) i|can i|where (?:do|can) i)(?! (?:find|see) (?:all|every))"
_WEAK = ("each", "every", "how many", "how often")
_CONDITIONAL = r"if|unless|assuming|suppose"
_LOOKUP = r"what|who|whom|whose|when|where|which|how|why|can|could|may|does|do|did|is|are|was|find|quote|define|my"


class Ground(NamedTuple):
    """What the rules need to know of a context."""

    tokens: int
    documents: int
    kind: Literal["prose", "code", "rows"]
    rows: int = 0

    def __str__(self) -> str:
        noun = "file" if self.kind == "code" else "table" if self.kind == "rows" else "document"
        return f"about {self.tokens:,} tokens in {self.documents:,} {noun}{'' if self.documents == 1 else 's'}"

    def plain_tokens(self, question: str) -> int:
        return self.tokens + estimate_tokens(question) + _FRAMING_TOKENS + _TOKENS_A_DOCUMENT * self.documents


class Choice(NamedTuple):
    strategy: str
    reasons: list[str]
    sure: bool
    work: Work | None


def choose_strategy(question: str, context: Context, limits: Limits, budget: Budget | None = None) -> str:
    ground = survey(context)
    return choose(question, ground, obstacle(question, ground, limits, budget)).strategy


def survey(context: Context) -> Ground:
    """Tokens are estimated from evenly spaced samples, so the cost does not grow with the text."""
    step = max(_SAMPLE_CHARS, context.size // _SAMPLES)
    sample = "".join(context.text((at, min(at + _SAMPLE_CHARS, context.size))) for at in range(0, context.size, step))
    tokens = math.ceil(estimate_tokens(sample) * context.size / max(len(sample), 1))
    documents = context.corpus.documents
    code = sum(document.kind in _CODE for document in documents)
    if is_one_table(context) or all(document.kind in _ROWS for document in documents):
        lines = sample.count("\n") * context.size // max(len(sample), 1)
        return Ground(tokens, len(documents), "rows", rows=max(1, lines))
    return Ground(tokens, len(documents), "code" if code * 3 > len(documents) else "prose")


def obstacle(question: str, ground: Ground, limits: Limits, budget: Budget | None = None) -> str:
    """What a plain prompt would not fit, or "". A quarter of the window is left for the reply and for error."""
    meter, estimate = Meter.of(limits), ground.plain_tokens(question)
    most = meter.most(estimate, 0)
    if limits.window and meter.expected(estimate, 0).tokens > 0.75 * limits.window:
        return f"the model's window of {limits.window:,} tokens"
    if budget and budget.tokens and most.tokens > _BESIDE_THE_REPLY * budget.tokens:
        return f"the budget of {budget.tokens:,} tokens"
    if budget and budget.dollars is not None and most.dollars > _BESIDE_THE_REPLY * budget.dollars:
        return f"the budget of ${budget.dollars:g}"
    return ""


def choose(question: str, ground: Ground, too_small: str, told: Work | None = None) -> Choice:
    """`too_small` is the `obstacle` to a plain prompt. `told` is a model's reading of the question."""
    work, cue = (told, "") if told else _work(question, ground)
    if work:
        reading = f"The question {WORK[work]}" + (f' ("{cue}").' if cue else ".")
    else:
        reading = "The rules, which read English, found no sign of what kind of work the question is."
    strategy, why, sure = _rule(work, ground, too_small)
    sure = sure and (bool(told) or not _doubtful(question, work, cue, ground))
    return Choice(strategy, [reading, f"The context has {ground}.", why], sure, work)


def _find(cues: str, question: str) -> str:
    found = re.search(rf"\b(?:{cues})(?:\b|(?<=\W))", question, re.IGNORECASE)
    return found[0].strip().lower() if found else ""


def _work(question: str, ground: Ground) -> tuple[Work | None, str]:
    # Quoted words are what is looked for, not what is to be done.
    question = " ".join(re.sub(r'"[^"]*"|“[^”]*”|`[^`]*`', "it", question).split())
    if ground.kind == "prose" and (cue := _find(_HOW_TO, question)):
        return "local", cue
    for work, cues in _CUES.items():
        if (cue := _find(cues, question)) and not (ground.tokens <= _TINY_TOKENS and cue in _WEAK):
            return work, cue
    if ground.kind == "rows" and (cue := _find(_COMPUTED, question)):
        return "complete", cue
    # In a short text or a help centre, a reason is written down. In code or a long record it must be pieced together.
    long = ground.tokens > PLAIN_TOKENS and ground.tokens / ground.documents > _LONG_DOCUMENT_TOKENS
    if long or (ground.kind == "code" and ground.documents > 1):
        if cue := _find(_CAUSAL, question) or _find(_CONDITIONAL, question):
            return "connected", cue
        if cue := _find(_SWEEPING, question):
            return "complete", cue
    return ("local" if _find(_LOOKUP, question) else None), ""


def _doubtful(question: str, work: Work | None, cue: str, ground: Ground) -> bool:
    """Cues that often mislead: in prose, a count, a reason or the outcome of a condition may simply be stated."""
    if work == "local" and not cue:  # a yes or no may rest on one sentence, or on all of them
        return ground.tokens > _TINY_TOKENS and bool(
            re.match(r"\s*(?:was|were|did|has|have|is|are|should) ", question, re.I)
        )
    misleading = f"how many|how often|every|why|{_CONDITIONAL}|{_SWEEPING}"
    return work is None or (ground.kind == "prose" and bool(_find(misleading, cue)))


def _rule(work: Work | None, ground: Ground, too_small: str) -> tuple[str, str, bool]:
    few = ground.documents <= FEW_DOCUMENTS
    small = few and ground.tokens <= PLAIN_TOKENS and not too_small
    no_plain = f"A plain prompt would not fit {too_small}. " if too_small else ""
    if work == "conflicts":
        why = (
            "If the statements can be found by their words, RAG and one analysis may do; an RLM reads across them all."
        )
        return "rlm", why, False
    if work in ("pairs", "complete", "connected"):
        why = "Many places must be inspected and the results kept, which one prompt does badly even when the text fits."
        return "rlm", no_plain + why, ground.tokens > _TINY_TOKENS
    if small:
        return "plain", "It is small, has one answer and needs no state.", True
    if work == "local":
        return "rag", no_plain + "Finding the passage is the hard part, and size alone does not call for an RLM.", True
    if work == "gist" and few and ground.tokens <= DENSE_TOKENS and not too_small:
        return "plain", "It is near the size at which one prompt begins to miss things.", False
    why = f"It is beyond {FEW_DOCUMENTS} documents or what one prompt reads well, and a search would leave most unread."
    return "rlm", no_plain + why, True
