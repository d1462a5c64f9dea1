"""What the live panels cost in real JupyterLab, with 100,000 chunks and 5,000 sub-calls.

    python -m benchmarks.panels [--rounds 3]

The same run is made with and without panels, in turn. The sub-model is scripted, and takes a quarter of a second.
"""

import argparse
import itertools
import json
import os
import statistics
import tempfile
from bisect import bisect_left

from tests.support import story
from tests.support.lab import Lab, chromium
from tests.support.server import Scripted, Server

CHUNKS, CALLS = 100_000, 5_000
SETUP = f"""
import json, random, time
words = random.Random(0)
text = "".join(f"{{n:06}} {{words.getrandbits(368):092x}}\\n" for n in range({CHUNKS}))
big = rlm.Context(text, chunking="fixed", chunk_chars=100)
assert len(big.layout.chunk_ends) == {CHUNKS}
"""
WAVE = (
    f"replies = llm_query_batched([context[at : at + 1000] for at in range(0, len(context), len(context) // {CALLS})])"
)
# The journal's clock is tied to the wall clock, which the browser shares.
TIMED = f"""
clock = time.time(), time.process_time()
get_ipython().run_cell_magic("rlm", "big --contract loose --max-calls {CALLS} --out run {{}}", "What is in it?")
wall, cpu = time.time() - clock[0], time.process_time() - clock[1]
ends = sorted(call.ended.at + run.began for call in run.journal.state.calls.values() if not call.is_turn)
assert run.status == "answered" and len(ends) == {CALLS}
with open("result.json", "w") as file:
    json.dump(dict(wall=wall, cpu=cpu, ends=ends), file)
"""
NOTE_START = """
finish = rlm.Run.finish
def noting_start(run, **options):
    def note():
        if run.status == "running":
            run.began = time.time() - run.journal.now()
    run.watchers.append(note)
    return finish(run, **options)
rlm.Run.finish = noting_start
"""
# After each frame that changes the panels, how many sub-calls the transcript shows as ended.
WATCH = """() => {
    const note = (root) => {
        const line = root.querySelector(".calls > summary")?.textContent.replaceAll(",", "");
        const count = (pattern) => Number(line?.match(pattern)?.[1] ?? 0);
        const ended = count(/(\\d+) sub-call/) - count(/(\\d+) waiting/);
        requestAnimationFrame(() => setTimeout(() => painted.push([ended, Date.now() / 1000])));
    };
    const attach = Element.prototype.attachShadow;
    Element.prototype.attachShadow = function (options) {
        const root = attach.call(this, options);
        new MutationObserver(() => note(root)).observe(root, { subtree: true, childList: true, characterData: true });
        return root;
    };
}"""


def timed(lab, flag):
    lab.write(TIMED.format(flag))
    lab.page.evaluate("painted = []")
    lab.run_all()
    result = json.loads((lab.folder / "result.json").read_text(encoding="utf-8"))
    (lab.folder / "result.json").unlink()
    lab.page.wait_for_timeout(1_000)
    return result | {"painted": lab.page.evaluate("painted")}


def delays(result):
    """For each sub-call, the seconds from its end to the first frame that counted it."""
    counts, times = zip(*result["painted"], strict=True)
    counts = list(itertools.accumulate(counts, max))
    return [times[bisect_left(counts, number)] - end for number, end in enumerate(result["ends"], 1)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    os.environ |= {"LITELLM_OFFLINE_MODE": "true", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    with (
        tempfile.TemporaryDirectory() as folder,
        Server() as server,
        chromium() as browser,
        Lab(folder, browser) as lab,
    ):
        options = story.tell(server, [story.reply(WAVE), story.reply("SUBMIT(len(replies))")])
        server.script("sub", Scripted("Nothing of note.", delay=0.25))
        config = "".join(f"%config RLM.{name} = {value!r}\n" for name, value in options.items())
        warm = "rlm.start('Ready?', big).close()"
        lab.create(
            "panels.ipynb", f"%load_ext rlm_workbench\nimport rlm_workbench as rlm\n{config}", SETUP, warm, NOTE_START
        )
        lab.run_all()
        lab.page.evaluate(WATCH)
        pairs = [(timed(lab, "--no-widget"), timed(lab, "")) for _ in range(rounds)]
        lab.close()
        saved = (lab.folder / "panels.ipynb").stat().st_size

    waits = sorted(delay for _, shown in pairs for delay in delays(shown))
    median, high = waits[len(waits) // 2], waits[len(waits) * 95 // 100]
    print(f"From a sub-call's end to its frame: median {median:.3f} s, 95% {high:.3f} s, longest {waits[-1]:.3f} s")
    for key, name in (("wall", "Time"), ("cpu", "Kernel CPU time")):
        without, shown = (statistics.median(pair[side][key] for pair in pairs) for side in (0, 1))
        print(f"{name}: {without:.1f} s without panels, {shown:.1f} s with ({shown / without - 1:+.1%})")
    print(f"Saved notebook: {saved / 1000:.0f} kB")


if __name__ == "__main__":
    main()
