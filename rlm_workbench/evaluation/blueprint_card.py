"""A blueprint's card: its eight sections, and what the linter found."""

from collections.abc import Iterator

from rlm_workbench.contracts import Contract, Findings, PassCard
from rlm_workbench.contracts.text import note_counts, stop_conditions
from rlm_workbench.evaluation.blueprint_parts import Plan, Source
from rlm_workbench.evaluation.cards import card, grid, notices
from rlm_workbench.evaluation.scorecard import SCORES
from rlm_workbench.views import wording
from rlm_workbench.views.markup import Content, Html, badge, join, one_line, tag


def blueprint_html(
    *, name: str, workload: str, question: str, source: Source, contract: Contract, plan: Plan, findings: Findings
) -> str:
    cutting = "; ".join(f"{name} {wording.value_text(v)}" for name, v in source if v and name != "path")
    wanted = [name.replace("_", " ") for name, on in contract.answer if on is True]
    stalls, conditions = contract.stop.stall_turns, "; ".join(stop_conditions(contract.stop))
    sections: dict[str, list[Content]] = {
        "Workload": [workload, tag("b", question)],
        "Context": [contract.context, source.path and tag("code", source.path), cutting],
        "Opening pass": [_pass(contract, each) for each in contract.passes[:1]],
        "Later passes": [_pass(contract, each) for each in contract.passes[1:]],
        "Artifacts": [join(tag("b", kind), ": ", _fields(note.fields)) for kind, note in contract.notes.items()],
        "When to stop": [
            conditions and f"The model is told that an answer is accepted once {conditions}.",
            f"It gives up after {wording.count(stalls, 'turn')} with no progress." if stalls else "",
        ],
        "Answer": [contract.answer.shape, _fields(contract.answer.fields), _quiet(", ".join(wanted)) if wanted else ""],
        "Evaluation": list(_plan(plan)),
    }
    rows = (
        [
            tag("span.quiet", f"{number}. {title}", style="white-space:nowrap"),
            [tag("div", line) for line in lines if line] or badge("not given", "warn"),
        ]
        for number, (title, lines) in enumerate(sections.items(), 1)
    )
    verdict = badge(wording.count(len(findings), "finding"), "warn") if findings else badge("lints clean", "good")
    return card(
        tag("div.row", tag("span.question", _quiet("Blueprint "), name), verdict),
        grid([], rows),
        notices(f"{found.where}: {found.message}" for found in findings),
    )


def _quiet(*contents: Content) -> Html:
    return tag("span.quiet", *contents)


def _fields(fields: dict[str, str]) -> Html:
    return Html(", ".join(join(name, " ", _quiet(f"({spec})")) for name, spec in fields.items()))


def _pass(contract: Contract, one: PassCard) -> Html:
    facts = [f"scope {one.scope}", ", ".join(contract.actions_of(one)), one.save and f"saves {note_counts(one.save)}"]
    facts += [one.ends and f"ends when {one.ends.rstrip('.')}", f"at most {one.max_turns} turns" * bool(one.max_turns)]
    return join(tag("b", one.name), ": ", one.job, tag("div.quiet", " · ".join(map(str, filter(None, facts)))))


def _plan(plan: Plan) -> Iterator[Content]:
    for known in plan.cases:
        wants = [known.must_mention and f"mentions {', '.join(known.must_mention)}"]
        wants += [f"is {known.expected}" * (known.expected is not None)]
        wants += [f"cites {wording.count(len(known.evidence), 'known passage')}" * bool(known.evidence)]
        answer = one_line(" and ".join(map(str, filter(None, wants))), 300)
        yield join(known.question and f"{known.question} ", "The answer ", answer, ".")
    if plan.cases:
        marks = [
            f"a mean score of {plan.pass_mark:g}",
            *(f"{SCORES[k].lower()} {v:g}" for k, v in plan.at_least.items()),
        ]
        marks += [f"no worse than {name}" for name in plan.baselines]
        yield _quiet(f"To pass, over {wording.count(plan.repeats, 'repeat')}: {', '.join(marks)}.")
