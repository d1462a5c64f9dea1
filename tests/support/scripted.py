"""Whole runs against the loopback server, with the root model's replies written out."""

import json
import re

import rlm_workbench as rlm
from tests.support.server import Scripted

FILES = {
    "cart.py": "def total(items):\n    return round(sum(item.price for item in items), 2)\n" + "# cart\n" * 3,
    "invoice.py": "def total(items):\n    return sum(round(item.price, 2) for item in items)\n",
    "terms.md": "# Terms\n\nThe fee is 1.5% of the order and is not refundable.\n\n"
    + "".join(
        f"## Clause {n}\n\nThe supplier shall deliver batch {n} within {n + 3} days of order.\n\n" for n in range(200)
    ),
}
CART = {"ref": "cart.py:L2", "quote": "round(sum(item.price for item in items), 2)"}
FEE = {"ref": "terms.md:L3", "quote": "The fee is 1.5% of the order"}
LOOK = "grep('total')"
ROWS = [f"Ticket {n}: the {'printer' if n % 10 == 0 else 'screen'} is broken" for n in range(120)]
COUNT = "SUBMIT(sum(x['status'] == 'yes' for x in r))"


def cell(code):
    return f"```python\n{code}\n```"


def items_in(received):
    return [
        (int(n), text) for n, text in re.findall(r'<item_* id="(\d+)"[^>]*>(.*?)</item_*>\n', received.prompt, re.S)
    ]


def judging(word):
    """A sub-model for llm_map that says yes to the items with a word in them."""

    def reply(received):
        lines = [{"id": n, "match": word in text, "answer": word, "quotes": [word]} for n, text in items_in(received)]
        return "\n".join(map(json.dumps, lines))

    return reply


class Script:
    def __init__(self, server):
        self.server, self.runs = server, []
        self.options = {"model": "openai/root", "sub_model": "openai/sub", "api_base": server.url, "cache": False}
        server.script("sub", lambda received: received.prompt[:6000].upper())  # within a sub-call's cap

    def prepare(self, *cells, replies=None, sub=None, context=FILES, question="Why?", **options):
        """The root model writes these cells in order, and repeats the last. `replies` are its raw replies instead."""
        self.server.script("root", replies or [cell(code) for code in cells])
        if sub is not None:
            self.server.script("sub", sub)
        self.runs.append(rlm.prepare(question, context, **self.options | options))
        return self.runs[-1]

    def ask(self, *cells, **options):
        return self.prepare(*cells, **options).finish()

    def start(self, *cells, **options):
        return self.prepare(*cells, **options).propose()

    def told(self, request):
        """The last message of the root model's nth request, counting from 1."""
        return self.server.sent("root")[request - 1 if request > 0 else request].prompt

    @property
    def root(self):
        return self.server.sent("root")

    @property
    def sub(self):
        return self.server.sent("sub")


def asked(requests):
    """The text of every item in these requests of llm_map."""
    return [text for received in requests for _, text in items_in(received)]


def answering(answer_for):
    """A sub-model for llm_map whose line for each item is what the function makes of its text."""

    def reply(received):
        return "\n".join(json.dumps({"id": n} | answer_for(text)) for n, text in items_in(received))

    return reply


def refusing(word, otherwise=lambda received: received.prompt.upper()):
    """A sub-model whose server rejects every request that holds a word."""
    return lambda received: Scripted("no", status=400) if word in received.prompt else otherwise(received)
