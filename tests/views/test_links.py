"""Each ref in an answer's text opens the evidence that it stands for."""

import re

import pytest

import rlm_workbench as rlm
from rlm_workbench.journal.events import Citation
from rlm_workbench.views.answer import _literal
from rlm_workbench.views.links import find_links
from rlm_workbench.views.markup import prose

LONG = "contracts/Master Services Agreement between Alder Ltd and Birch plc, final version.txt"
CONTEXT = rlm.Context(
    {
        LONG: "Opening.\nThe fee is nine pounds. The deposit is forty pounds.\nClosing.\n",
        "pkg/__init__.py": "import os\nLIMIT = 3\n" + "pass\n" * 20,
        "other/data.py": "one\ntwo\n",
    }
)
WHOLE = CONTEXT.text((0, CONTEXT.size))
FEE, DEPOSIT, LIMIT = "The fee is nine pounds", "The deposit is forty pounds", "LIMIT = 3"


def cited(quote):
    span = WHOLE.index(quote), WHOLE.index(quote) + len(quote)
    return Citation(CONTEXT.ref(span), quote, True, span)


def opened(text, context=CONTEXT):
    """For each link in the rendered text, the words that it opens."""
    html = prose(text, find_links(text, [cited(FEE), cited(DEPOSIT), cited(LIMIT)], context))
    links = [re.findall(r"(\d+)-(\d+)", spans) for spans in re.findall(r'data-spans="([^"]*)"', html)]
    return [[WHOLE[int(start) : int(end)] for start, end in spans] for spans in links]


@pytest.mark.parametrize(
    ("text", "quotes"),
    [
        (f'"{DEPOSIT}" ({LONG}:L2), but "{FEE}" ({LONG}:L2)', [[DEPOSIT], [FEE]]),
        (f'{LONG}:L2 says "{DEPOSIT}" and {LONG}:L2: "{FEE}"', [[DEPOSIT], [FEE]]),
        (f"There are two charges ({LONG}:L2).", [[FEE, DEPOSIT]]),
        (f"*{FEE}* (`{CONTEXT.corpus.names.short(0)}:L2`)", [[FEE]]),
        ("See pkg/__init__.py:L1-L9, or __init__.py:2.", [[LIMIT], [LIMIT]]),
        (f"| where |\n| --- |\n| {_literal('pkg/__init__.py:L2')} |", [[LIMIT]]),
        ("```pkg/__init__.py:L2\n# pkg/__init__.py:L2\n```", [[LIMIT]]),
        ("Not pkg/__init__.py:L20, pkg/__init__.py:L2x, other/data.py:L2 or \ufdd07\ufdd0.", []),
    ],
)
def test_a_ref_opens_its_own_evidence_however_it_is_written(text, quotes):
    assert opened(text) == quotes


def test_without_the_context_a_ref_in_full_still_opens():
    assert opened("See pkg/__init__.py:L2.", context=None) == [[LIMIT]]
