"""Running every case under every variant, several at once, on one budget."""

import dataclasses
import math
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

from rlm_workbench.api import Run, prepare
from rlm_workbench.api.connecting import budget_of
from rlm_workbench.api.options import Options
from rlm_workbench.contracts import Contract
from rlm_workbench.engine.baselines import DoesNotFit
from rlm_workbench.errors import Error
from rlm_workbench.evaluation import scorers
from rlm_workbench.evaluation.cases import Case
from rlm_workbench.jobs.budgeting import Pool
from rlm_workbench.journal.budget import Budget
from rlm_workbench.models.recorded import Recorded
from rlm_workbench.views import wording

Keywords = dict[str, Any]  # options as a caller wrote them, with those that cut the context

AT_ONCE = 4  # each run has a worker process
SHARED = ("calls", "tokens", "dollars")  # the other limits of a budget are for each run
_MOST_BUDGETS = 25
_CUTTING = ("chunking", "chunk_chars")
_ANSWER_TYPES: dict[Any, Any] = {scorers.numeric: float, scorers.set_f1: list, scorers.pair_f1: list}


@dataclass
class Trial:
    """One run of one case under one variant. There is no run where a plain prompt `does_not_fit`."""

    case: Case
    variant: str
    repeat: int
    run: Run | None = None
    does_not_fit: str = ""


def run_trials(
    cases: list[Case], variants: Any, repeats: int, at_once: int, progress: bool, options: Keywords
) -> tuple[list[Trial], Pool]:
    """The finished trials and the budget that they shared. Every one is checked before any is begun."""
    for name, value in (("repeats", repeats), ("at_once", at_once)):
        if not hasattr(value, "__index__") or value < 1:
            raise Error(f"{name} must be a whole number from 1, not {value!r}.")
    named, options = _named(variants), dict(options)
    given = _limits(options.pop("budget", None))
    pool, cut = Pool(Budget()), dict[tuple[Any, ...], Any]()
    # Variants take turns, so that if the budget runs out they have all had the same cases.
    trials = [Trial(case, name, repeat) for repeat in range(1, repeats + 1) for case in cases for name in named]
    for trial in trials:
        try:
            _prepare(trial, options, named[trial.variant], given, pool, cut)
        except DoesNotFit as error:
            trial.does_not_fit = str(error)
        except Error as error:
            case = f", case {trial.case.id}" if len(cases) > 1 else ""
            raise Error(f"Variant {trial.variant!r}{case}: {error}") from None
    runs = [trial.run for trial in trials if trial.run]
    if runs:
        pool.budget = _shared([run.journal.state.settings.budget for run in runs], given)
        _finish(runs, pool, at_once, progress)
    return trials, pool


def _named(variants: Any) -> dict[str, Keywords]:
    if isinstance(variants, list | tuple) and all(isinstance(each, str) for each in variants):
        variants = {strategy: {"strategy": strategy} for strategy in variants}
    if isinstance(variants, Mapping) and variants:
        named = {str(name): {"contract": v} if isinstance(v, Contract) else v for name, v in variants.items()}
        if all(isinstance(each, Mapping) for each in named.values()):
            return {name: dict(each) for name, each in named.items()}
    raise Error(
        'Give variants as {"name": {options}}, such as {"loose": {"contract": "loose"}, "rag": {"strategy": "rag"}}, '
        f"or as a list of strategies, not {variants!r:.80}."
    )


def _limits(budget: Any) -> dict[str, Any]:
    """The limits that were chosen. A Budget cannot tell, so its dollars count, and what differs from the default."""
    if budget is None:
        return {}
    checked = vars(budget_of(budget, by_hand=False))
    if isinstance(budget, Mapping):
        return {name: checked[name] for name in budget}
    return {name: value for name, value in checked.items() if name == "dollars" or value != getattr(Budget, name)}


def _prepare(
    trial: Trial, common: Keywords, own: Keywords, given: dict[str, Any], pool: Pool, cut: dict[tuple[Any, ...], Any]
) -> None:
    case, asked = trial.case, common | own
    context, cutting = case.context, {name: asked[name] for name in _CUTTING if asked.get(name) is not None}
    if cutting:
        key = (id(context), trial.variant)
        context = cut[key] = cut.get(key) or context.rechunk(**cutting)
    if "pool" in asked or not isinstance(first := asked.get("sample", 0), int):
        raise Error("Runs share budget=, and repeats= tells their samples apart. Leave out pool and sample.")
    options = Options.given({name: value for name, value in common.items() if name not in _CUTTING})
    options = dataclasses.replace(options, budget=_own(budget_of(options.budget or {}, by_hand=False), given))
    options = options.changed({name: value for name, value in own.items() if name not in _CUTTING})
    contract = Contract.load("default" if options.contract is None else options.contract)
    answer_type = options.answer_type if case.answer_type is None else case.answer_type
    if answer_type is None and case.scorer in _ANSWER_TYPES and not contract.answer.fields:
        whole = case.scorer is scorers.numeric and isinstance(case.expected, int)
        answer_type = int if whole else _ANSWER_TYPES[case.scorer]  # so that no score hangs on reading prose
    sample = first + trial.repeat - 1
    options = dataclasses.replace(options, contract=contract, answer_type=answer_type, sample=sample, pool=pool)
    trial.run = prepare(case.question, context, **vars(options))
    settings = trial.run.journal.state.settings
    if "manual" in (settings.model, settings.sub_model):
        raise Error('model="manual" takes one run at a time. Name a live or a recorded model.')
    pool.journals.append(trial.run.journal)


def _own(usual: Budget, given: dict[str, Any]) -> Budget:
    """One run's budget. A larger shared budget leaves it alone, so its requests are the same and stay cached."""
    changes = {name: value for name, value in given.items() if name not in SHARED}
    for name in given.keys() - changes.keys():
        if given[name] is not None and (getattr(usual, name) is None or given[name] < getattr(usual, name)):
            changes[name] = given[name]
    return dataclasses.replace(usual, **changes)


def _shared(budgets: list[Budget], given: dict[str, Any]) -> Budget:
    """Few runs spend all that they may, so by default n of them share 2√n budgets: never more than n, or than 25."""
    count = len(budgets)
    share = min(count, 2 * math.sqrt(count), _MOST_BUDGETS) / count
    limits: dict[str, Any] = {name: sum(getattr(each, name) for each in budgets) for name in ("turns", "calls")}
    for name, digits in (("tokens", 0), ("dollars", 2)):
        each = [getattr(budget, name) for budget in budgets]
        limits[name] = None if None in each else max(*each, round(sum(each) * share, digits))
    return Budget(**limits | {name: given[name] for name in SHARED if name in given})


def _finish(runs: list[Run], pool: Pool, at_once: int, progress: bool) -> None:
    from tqdm import tqdm  # not its widget, which a saved notebook shows as a broken output

    def work(run: Run) -> None:
        if not pool.paused:
            run.finish()
        if run.journal.state.ended:
            run.close()

    # A replay shows no bar, and nor does a quick rerun, so that a notebook's saved outputs stay the same.
    progress = progress and any(run.journal.state.settings.model != Recorded.name for run in runs)
    bar = tqdm(total=len(runs), unit="run", leave=False, delay=2, miniters=0, smoothing=0, disable=not progress)
    with bar, ThreadPoolExecutor(at_once, "rlm-trial") as threads:
        try:
            left = {threads.submit(work, run) for run in runs}
            while left:
                done, left = wait(left, timeout=0.25, return_when=FIRST_COMPLETED)
                for future in done:
                    future.result()
                tokens = sum(journal.state.spend.tokens for journal in pool.journals)
                bar.set_postfix_str(f"{wording.compact(tokens)} tokens", refresh=False)
                bar.update(len(done))
        except BaseException as stop:
            pool.paused = True
            stop.add_note("The replies so far are stored. Call it again, with the cache on, to go on from them.")
            raise
