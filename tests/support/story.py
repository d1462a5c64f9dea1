"""One small run that shows everything in the panels: twenty fictional leases, and scripted replies about them."""

import asyncio
import json
import re
import threading

from tests.support.server import Scripted

QUESTION = "Which leases let the landlord audit the tenant's books?"
STORY = f"%%rlm leases --contract document --out run {{}}\n{QUESTION}"  # cells, with room for more flags
LOOSE = "%%rlm leases --contract loose --out run {}\nHow many?"
AUDIT = "The landlord may audit the tenant's books once a year."
NO_AUDIT = "Nobody may audit the tenant's books."
UNREAD = "The spare key hangs behind the blue door."  # in a lease that no model sees
TENANTS = ["bakery", "bookshop", "cinema", "dentist", "florist", "gallery", "garage", "grocer", "gym", "hotel"]
TENANTS += ["jeweller", "laundry", "library", "nursery", "optician", "pharmacy", "printer", "studio", "tailor", "vet"]
# Markup that would run, fetch or be typeset if it were not kept as text. Its addresses lead to the page's own server.
MARKUP = '</script><script>window.ran=1</script><img src="/fetched" onerror="window.ran=1"> ![x](/fetched) $5 and $10'


def leases():
    clauses = {"bakery": AUDIT, "cinema": f"{AUDIT}\nSchedule B: {NO_AUDIT}", "hotel": AUDIT, "vet": UNREAD}
    return {
        f"{tenant}.txt": f"Lease of unit {unit} to the {tenant} (fiction).\n"
        + "".join(f"{line}. The {tenant} keeps room {unit}{line} in good repair.\n" for line in range(1, 9))
        + f"{clauses.get(tenant, f'The {tenant} insures unit {unit} against fire.')}\n"
        for unit, tenant in enumerate(TENANTS, 1)
    }


def reply(code, words=""):
    return f"{words}\n```python\n{code}\n```".strip()


SCAN = f"""hits = grep("audit")
print(hits)
add_note("evidence", ref="bakery.txt:L10", quote="{AUDIT}",
         why="An express right to audit")
next_pass("Three leases mention audits. Others may use other words.")"""
FOCUS = f"""found = llm_map("May the landlord see the accounts?", over=list(context)[:12])
grant = {{"ref": "cinema.txt:L10", "quote": "{AUDIT}"}}
denial = {{"ref": "cinema.txt:L11", "quote": "{NO_AUDIT}"}}
add_note("claim", claim="The cinema can be audited", evidence=[grant],
         counter_evidence=[denial], status="disputed")
add_note("contradiction", topic="The cinema's books", one_side=[grant], other_side=[denial])
next_pass("The bakery and the hotel are clear. The cinema's lease says both.")"""
SUBMIT = f"""SUBMIT(
    "**The bakery** (bakery.txt:L10) and **the hotel** (hotel.txt:L10). "
    "The cinema's lease both grants the right and denies it.",
    citations=[
        {{"ref": f"{{name}}.txt:L10", "quote": "{AUDIT}", "claim": f"The {{name}} can be audited."}}
        for name in ("bakery", "hotel")
    ],
    confidence="high",
    open_questions=["Does Schedule B override the body of the cinema's lease?"],
)"""
REPLIES = [
    reply(SCAN, "I will start with the word itself."),
    reply(FOCUS, "Now the leases that might say it another way."),
    reply(SUBMIT, "That settles it."),
]


def judge(received):
    """The sub-model: it answers a wave by keyword, and finds every claim supported."""
    items = re.findall(r'<\w+ id="(\d+)"[^>]*>(.*?)</', received.prompt, re.DOTALL)
    lines = [
        {"id": int(id), "match": AUDIT in text, "answer": "yes", "quotes": [AUDIT] * (AUDIT in text)}
        for id, text in items
    ]
    return "\n".join(map(json.dumps, lines)) or "supported: the lease says so."


def tell(server, replies=None, **timing):
    """Script a reply for each turn of any run: by default, the story's, by pass. Returns the options that reach it."""

    def root(received):
        turn, name = [("99", ""), *re.findall(r'\[Turn (\d+) of \d+(?:; pass "(\w+)")?', received.prompt)][-1]
        scripted = (
            replies[min(int(turn), len(replies)) - 1] if replies else REPLIES[{"scan": 0, "focus": 1}.get(name, 2)]
        )
        return scripted if isinstance(scripted, Scripted) else Scripted(scripted, **timing)

    server.script("root", root)
    server.script("sub", lambda received: Scripted(judge(received), **timing))
    return {"model": "openai/root", "sub_model": "openai/sub", "api_base": server.url, "cache": False}


def held_back(server, model, answer):
    """Script a model whose replies wait until the event that this returns is set."""
    release = threading.Event()

    async def held(received):
        while not release.is_set():
            await asyncio.sleep(0.02)
        return answer(received) if callable(answer) else answer

    server.script(model, held)
    return release
