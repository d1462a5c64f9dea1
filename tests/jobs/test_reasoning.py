import pytest

from rlm_workbench.jobs.reasoning import without_reasoning


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Hmm.</think>yes",
        "<think>It ends with </think>, so I go on.</think>\nyes",
        "<think>a</think><think>b</think> yes",
        "Hmm, maybe no.\n</think>\n\nyes",
        "maybe no</think>yes",
        "Maybe no. </think>\nyes",
        "Maybe no.</think>yes",
        "也许不是。</think>yes",
        'The 5" one.</think>\nyes',
        "<Thinking>Hmm.</Thinking>\nyes",
        "<thought>Hmm.</thought>yes",
        "<seed:think>Hmm.</seed:think>yes",
        "[THINK]Hmm.[/THINK]yes",
        "◁think▷Hmm.◁/think▷yes",
        "<|begin_of_thought|>Hmm.<|end_of_thought|>yes",
        "<|channel|>analysis<|message|>Hmm.<|end|><|start|>assistant<|channel|>final<|message|>yes<|return|>",
    ],
)
def test_reasoning_is_taken_off(reply):
    assert without_reasoning(reply) == "yes"


@pytest.mark.parametrize(
    "reply",
    [
        "The model writes </think> when it has done.",
        "It stops at the tag </think>\nand then answers.",
        "The last tag is </think>",
        "Split on `</think>` first.",
        "Its marks (</think>) are left in.",
        "It ends</think>, they say.",
        "It writes **</think>** when it has done.",
        "A mark, e.g. </think> and so on.",
        "It writes <code></think></code> then.",
        "模型输出</think>标签",
        "Tags such as <think>a</think> occur",
        "Mistral closes with [/THINK] instead.",
        '{"id": 1, "match": true}\n{"id": 2, "match": true, "quotes": ["Done.</think> Next"]}',
        "The log:\n```\nHmm.\n</think>\nHello\n```",
    ],
)
def test_a_reply_that_only_mentions_a_mark_is_whole(reply):
    assert without_reasoning(reply) == reply


def test_reasoning_that_never_ends_leaves_nothing():
    assert without_reasoning("<think>perhaps yes") == ""


def test_a_sub_call_that_mentions_the_mark_reaches_its_cell_whole(scripted):
    reply = "The parser breaks when </think> is missing."
    assert scripted.ask("SUBMIT(llm_query('a'))", sub=[reply]).answer == reply
