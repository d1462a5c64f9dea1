"""A run's state as DataFrames."""

lazy import pandas as pd

from rlm_workbench.context import shares
from rlm_workbench.context.frames import frame
from rlm_workbench.journal.state import SEEN, HeatKind, State


def turns(state: State) -> pd.DataFrame:
    asked = {call.turn: call.ended for call in state.calls.values() if call.is_turn and call.delivered}
    rows = []
    for turn in state.turns:
        ran, request = turn.ran, asked.get(turn.number) if turn.proposed else None
        status = "ran" if ran else "rejected" if turn.rejected else "pending" if turn.is_open else "no cell"
        what = (turn.proposed.reply if turn.proposed else "", turn.code, ran and ran.output, ran and ran.error)
        refused = "\n".join(refusal.message for refusal in turn.refusals)
        tokens = (request.input_tokens, request.output_tokens) if request else (0, 0)
        rows.append((turn.number, turn.in_pass.name, str(turn.by), status, *what, refused, *tokens))
    return frame(rows, "turn pass by status reply code output error refused input_tokens output_tokens")


def passes(state: State) -> pd.DataFrame:
    rows, sub_calls, kept = [], state.sub_calls, state.kept_notes
    for each, following in zip(state.passes, [*state.passes[1:], None], strict=True):
        numbers = {turn.number for turn in state.turns if turn.in_pass is each}
        calls = sum(call.in_pass == each.number for call in sub_calls)
        notes = sum(note.turn in numbers for note in kept)
        rows.append(
            (each.name, each.first_turn, len(numbers), calls, notes, following.started.handoff if following else "")
        )
    return frame(rows, "pass first_turn turns calls notes handoff")


def calls(state: State) -> pd.DataFrame:
    rows = []
    for call in state.sub_calls:
        sent, end = call.sent, call.ended
        error = call.unusable or (end.error if end else "")
        status = "failed" if error else "done" if end else "in flight"
        cost = (
            (end.input_tokens, end.output_tokens, end.dollars, end.at - sent.at, str(end.source))
            if end
            else (None,) * 5
        )
        asked = (sent.id, call.turn, str(sent.role), sent.child, sent.model, sent.prompt)
        rows.append((*asked, end and end.reply, status, error, len(call.retries), *cost))
    columns = "call turn role child model prompt reply status error retries"
    return frame(rows, f"{columns} input_tokens output_tokens dollars seconds source")


def notes(state: State) -> pd.DataFrame:
    """A column for each field. A field that is named like one of the table's own columns gets `field_` before it."""
    own, rows = ["note", "turn", "pass", "kind", "by", "verified"], []
    for note in state.kept_notes:
        cited = [citation.verified for each in note.evidence.values() for citation in each]
        in_pass = state.turns[note.turn - 1].in_pass if note.turn else state.passes[0]
        values = (note.id, note.turn, in_pass.name, note.kind, str(note.by), all(cited) if cited else None)
        fields = {f"field_{name}" if name in own else name: value for name, value in note.fields.items()}
        rows.append(dict(zip(own, values, strict=True)) | fields)
    return pd.DataFrame(rows) if rows else frame([], " ".join(own))


def citations(state: State) -> pd.DataFrame:
    cited = state.answer.citations if state.answer else []
    rows = [(c.ref, c.quote, c.verified, c.claim, str(c.verdict) if c.verdict else None, c.from_image) for c in cited]
    return frame(rows, "ref quote verified claim verdict from_image").astype({"verified": bool, "from_image": bool})


def coverage(state: State) -> pd.DataFrame:
    layout = state.layout
    names = "seen by_root by_sub_model searched matched noted cited"
    if layout is None:
        return frame([], f"document ref title {names}")
    chunks = range(len(layout.chunk_ends))
    table = frame(((layout.document_of(i), layout.ref(i), layout.titles[i]) for i in chunks), "document ref title")
    kinds = (HeatKind.ROOT, HeatKind.SUB, HeatKind.SEARCHED, HeatKind.MATCHED, HeatKind.NOTED, HeatKind.CITED)
    heats = [state.spans(*SEEN), *(state.spans(kind) for kind in kinds)]
    return table.assign(**{n: shares(layout.chunk_ends, spans) for n, spans in zip(names.split(), heats, strict=True)})
