import json

import pytest

import rlm_workbench as rlm

FACTS = ["The harbour opens at six.", "The ferry fare is 12 crowns.", "Dogs travel free on the ferry."]


def cell(code):
    return f"```python\n{code}\n```"


class Harbour:
    """A small context, and scripted models that work on it. A token costs a millionth of a dollar."""

    question = "What is the ferry fare?"
    fare, dogs = FACTS[1:]
    cell = staticmethod(cell)

    def __init__(self, server):
        self.server = server
        filler = "".join(f"Notice {number} concerns berth {number * 7} and nothing else.\n" for number in range(150))
        self.context = {"hours.txt": f"{filler}{FACTS[0]}\n", "fares.txt": f"{filler}{FACTS[1]}\n{FACTS[2]}\n"}

    def model(self, name, replies=None, **params):
        self.server.script(name, replies or self.careful)
        prices = {"input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6}
        return rlm.Model(f"openai/{name}", api_base=self.server.url, api_key="test-key", **prices | params)

    def turns(self, *cells):
        """A model that proposes these cells in turn, however many runs ask it at once."""
        return lambda got: cell(cells[min(sum(one["role"] == "assistant" for one in got.messages), len(cells) - 1)])

    def careful(self, got):
        cited = [{"ref": "fares.txt", "quote": quote} for quote in (self.fare, self.dogs)]
        if got.messages[0]["role"] != "system":
            return json.dumps({"answer": "12 crowns", "citations": cited[:1]})
        note = f"add_note('fact', evidence={cited[:1]!r})"
        return self.turns("grep('ferry')", f"{note}\nSUBMIT('12 crowns', citations={cited!r})")(got)


@pytest.fixture
def harbour(server):
    return Harbour(server)
