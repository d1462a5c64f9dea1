import pytest

import rlm_workbench as rlm
from tests.support import story


@pytest.fixture
def ask(server):
    """Runs the story, or other replies, to the end."""
    runs = []

    def ask(replies=None, question=story.QUESTION, context=None, **options):
        defaults = story.tell(server, replies) | {"contract": "loose" if replies else "document"}
        runs.append(rlm.ask(question, story.leases() if context is None else context, **defaults | options))
        return runs[-1]

    yield ask
    for run in runs:
        run.close()


@pytest.fixture
def marked_up(ask):
    """A run with markup in its question, a file's name and text, a reply, a cell, its output, a note and the answer."""
    code = f"""text = {story.MARKUP!r}
print(context)
llm_query(text)
add_note(text[:50], **{{text: text}}, quote=text)
SUBMIT(text, citations=[{{"ref": list(context)[0] + ":L1", "quote": text}}, {{"ref": text, "quote": "not " + text}}],
       confidence=text, open_questions=[text])"""
    context = {'<img src="x" onerror="window.ran=1">.txt': story.MARKUP + "\n"}
    return ask([story.reply(code, story.MARKUP)], story.MARKUP, context)
