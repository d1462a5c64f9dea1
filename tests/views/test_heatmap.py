import rlm_workbench as rlm
from rlm_workbench.journal.state import State
from rlm_workbench.views.heatmap import Heatmap
from rlm_workbench.views.source import source_html
from rlm_workbench.views.wording import percent
from tests.support import story
from tests.support.story import reply


def heatmap_of(run):
    heatmap = Heatmap(run.journal.state.layout)
    heatmap.absorb(run.journal.state)
    return heatmap


def test_each_kind_of_heat_has_the_turn_in_which_it_came(ask):
    heatmap = heatmap_of(ask())
    since, names = heatmap.heat()["since"], heatmap.grid()["documents"]

    def turns(name):
        return {kind: layer[names.index(name)] - 1 for kind, layer in since.items() if layer[names.index(name)]}

    assert turns("bakery.txt") == {"matched": 1, "noted": 1, "root": 1, "sub": 2, "cited": 3}
    assert turns("gym.txt") == {"sub": 2}
    assert turns("vet.txt") == {}


def test_heat_taken_in_event_by_event_adds_up_to_the_runs_coverage(ask):
    code = "text = context['gym.txt']\nllm_query_batched([text[:200], text[100:300], text[50:150]])"
    run = ask([reply(code), reply("print(text[250:340])"), reply("SUBMIT(1)")])
    first, *rest = run.journal.events
    state, heatmap = State(first), Heatmap(run.journal.state.layout)
    for event in rest:
        state.apply(event)
        heatmap.absorb(state)
    assert heatmap.heat()["seen"] == [int(share * 100) for share in run.coverage["seen"]]
    assert 0 < heatmap.heat()["seen"][8] < 100
    assert heatmap.heat()["shares"][-1][1] == percent(state.share("root", "sub"))


def test_one_cited_chunk_shows_among_very_many_and_its_tile_opens_on_it(ask):
    text = "".join(f"Entry {number:06} is routine.\n" for number in range(20_000))
    cited = [{"ref": "context:L12346", "quote": "Entry 012345 is routine."}]
    run = ask(
        [reply(f"SUBMIT(len(context), citations={cited})")], context=rlm.Context(text, chunking="fixed", chunk_chars=25)
    )
    heatmap = heatmap_of(run)
    assert len(run.journal.state.layout.chunk_ends) >= 20_000
    assert len(heatmap.tiles) <= 1_600
    [tile] = [index for index, since in enumerate(heatmap.heat()["since"]["cited"]) if since]
    span = heatmap.ends[tile - 1], heatmap.ends[tile]
    source = source_html(run.journal.state, run.context, span, True, None)
    assert '<mark class="cited">Entry 012345 is routine.</mark>' in source


def test_the_source_is_marked_as_it_was_at_a_turn(ask):
    run = ask()
    span = run.context.resolve("hotel.txt")
    then, now = (source_html(run.journal.state, run.context, span, True, turn) for turn in (1, None))
    assert "matched" in then and "cited" not in then
    assert "cited" in now and story.AUDIT[:16] in now


def test_a_reply_that_lands_after_its_turn_counts_for_that_turn(ask):
    state = ask().journal.state
    heatmap = Heatmap(state.layout)
    late = next(heat for heat in state.heat if heat.kind == "sub")
    state.heat.remove(late)
    heatmap.absorb(state)
    state.heat.append(late)
    heatmap.absorb(state)
    assert heatmap.heat() == heatmap_of(ask()).heat()
