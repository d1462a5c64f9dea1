"""Whether a context is the one that a stored run had, and if not, what differs."""

from itertools import pairwise

from rlm_workbench.context import Context, Reader
from rlm_workbench.errors import Error
from rlm_workbench.journal.state import State

READERS = 2  # goes up whenever `load` gives another text for the same file
_NAMED = 5


def as_the_run_had_it(context: Context, state: State) -> Context:
    """The context, less any file that the run's version could not load. Raises Error if the text is another."""
    is_older = state.started.readers < READERS and any(part.loaded for part in context.corpus.parts)
    if is_older and state.layout:
        known, skipped = set(state.layout.names), tuple(f"{path}/" for path, _ in state.started.skipped)
        kept = {name for name in context.corpus.names.all if name in known or not f"{name}/".startswith(skipped)}
        if 0 < len(kept) < len(context.corpus.parts):
            context = context.only(kept)
    is_same = state.fingerprint in ("", context.fingerprint) and context.size == state.started.size
    if is_same and (state.fingerprint or Reader(context).describe() == state.started.map):
        return context
    differences = _differences(context, state)
    if is_older:
        raise Error(
            f"This run cannot go on, because the text of its files now differs ({differences}). An earlier version "
            "made it, and this one reads some files differently, so that happens even if no file has changed. "
            "Open the run without a context to view it, or ask afresh."
        )
    raise Error(
        f"This context is not the run's: it has changed, or is another ({differences}). "
        "Pass the original, open the run without one, or ask afresh."
    )


def _differences(context: Context, state: State) -> str:
    """The sizes, and the documents that are new, gone or of another length."""
    sizes = f"{context.size:,} characters now, {state.started.size:,} then"
    if not state.layout:
        return sizes
    lengths = (end - start for start, end in pairwise([0, *state.layout.document_ends]))
    then = dict(zip(state.layout.names, lengths, strict=True))
    now = dict(zip(context.corpus.names.all, map(len, context.corpus.texts), strict=True))
    changed = [name for name in then | now if then.get(name) != now.get(name)]
    if not changed or len(then | now) == 1:
        return sizes
    more = f" and {len(changed) - _NAMED:,} more" if len(changed) > _NAMED else ""
    return f"{sizes}, with differences in {', '.join(changed[:_NAMED])}{more}"
