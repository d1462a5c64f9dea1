import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlm_workbench.engine.reply import CUT, DROPPED, NO_CELL, SHELL, parse, syntax_tree

NESTED = 'prompt = """Fix this:\n```python\nx = 1\n```\n"""\nprint(prompt)'


@pytest.mark.parametrize(
    "reply",
    [
        *(f"Let me look.\n```{label}\nprint(1)\n```" for label in ("python", "py", "repl", "tool_code", "Python", "")),
        "```python\nprint(1)```",
        "Looking: ```python\nprint(1)\n```",
        "```python print(1)```",
        "```python\r\nprint(1)\r\n```\r\n",
        "1. Look:\n   ```python\n   print(1)\n   ```",
        "~~~python\nprint(1)\n~~~",
        "````python\nprint(1)\n````",
        "```python\nprint(1)",
        "The log says\n```\nretry(3)\n```\nso:\n```python\nprint(1)\n```",
        "```json\n{}\n```\n```python\nprint(1)\n```",
        '<tool_call>{"name": "python", "arguments": {"code": "print(1)"}}</tool_call>',
        '<function_calls><invoke name="repl"><parameter name="code">print(1)</parameter></invoke></function_calls>',
        "<tool_call>\n<function=python>\n<parameter=code>\nprint(1)\n</parameter>\n</function>\n</tool_call>",
        "<tool_call>python\n<arg_key>code</arg_key>\n<arg_value>print(1)</arg_value>\n</tool_call>",
        "<tool_call>\n```python\nprint(1)\n```\n</tool_call>",
        "<code><![CDATA[print(1)]]></code>",
        "I will use <code>len(x)</code>.\n```python\nprint(1)\n```",
        "<think>\n```python\ndraft()\n```\n</think>\n```python\nprint(1)\n```",
        "Maybe\n```python\ndraft()\n```\n</think>\n```python\nprint(1)\n```",
        "[THINK]\n```python\ndraft()\n```\n[/THINK]```python\nprint(1)\n```",
        "[THINK]```python\ndraft()\n```[/THINK]\n```python\nprint(1)\n```",
        "Let me plan [THINK]\n```python\ndraft()\n```\n[/THINK]\n```python\nprint(1)\n```",
        "Fine.\n<thinking>\n```python\ndraft()\n```\n</thinking>\n```python\nprint(1)\n```",
        "◁think▷```python\ndraft()\n```◁/think▷```python\nprint(1)\n```",
        "```python\ndraft()\n```\nhmm wait </think>\n```python\nprint(1)\n```",
        "The log has a <think> tag.\n```python\nprint(1)\n```",
        "```python\nprint(1)\n``",
        "```python\nprint(1)\n`\n",
        "```python\nprint(1)``",
        "````python\nprint(1)\n```",
        "~~~python\nprint(1)\n~~",
        "```python\nprint(1)\n```<|im_end|>",
        "```python\nprint(1)\n</s>",
        "```{python}\nprint(1)\n```",
        '```python title="look.py"\nprint(1)\n```',
        "```python:look.py\nprint(1)\n```",
        '```json\n{"name": "python", "arguments": {"code": "print(1)"}}\n```',
        '{"type": "function", "function": {"name": "repl", "arguments": "{\\"code\\": \\"print(1)\\"}"}}',
        '[TOOL_CALLS][{"name": "python", "arguments": {"code": "print(1)"}}]',
        '[TOOL_CALLS]python[ARGS]{"code": "print(1)"}',
        "<|python_tag|>print(1)<|eom_id|>",
        "<|channel|>analysis<|message|>f()<|end|><|start|>assistant<|channel|>analysis to=python<|message|>print(1)",
    ],
)
def test_the_cell_is_found_however_it_is_wrapped(reply):
    assert parse(reply)[1:] == ("print(1)", "")


def test_an_invented_output_and_a_second_cell_are_dropped():
    first = "```python\nprint(n)\n```"
    assert parse(f"{first}\nOutput: 7\n```python\nSUBMIT(7)\n```") == (first, "print(n)", DROPPED)


def test_a_fence_inside_a_string_does_not_end_the_cell():
    assert parse(f"```python\n{NESTED}\n```").code == NESTED
    assert parse(f'<parameter name="code">\n{NESTED}\n</parameter>').code == NESTED


def test_a_cell_may_mention_the_think_tag():
    code = 'print(reply.split("</think>")[-1])'
    assert parse(f"```python\n{code}\n```").code == code


@pytest.mark.parametrize("reply", ["```python\nprint(1)", '```python\nx = """a\n```\nb', "FINAL_ANSWER: it is"])
def test_nothing_runs_from_a_reply_that_was_cut_off(reply):
    assert parse(reply, cut=True)[1:] == (None, CUT)


def test_a_whole_cell_runs_though_the_prose_after_it_was_cut_off():
    assert parse("```python\nprint(1)\n```\nAnd th", cut=True).code == "print(1)"


def test_a_shell_block_gets_a_correction():
    assert parse("```bash\nls\n```")[1:] == (None, SHELL)


@pytest.mark.parametrize("reply", ["Next I will call FINAL(x)", "I end with FINAL_ANSWER: soon", "```\n42\n```"])
def test_talk_of_an_answer_is_no_answer(reply):
    assert parse(reply)[1:] == (None, NO_CELL)


def test_a_final_answer_line_becomes_a_submission_even_if_it_shows_code():
    answer = "Use\n```python\nround(x, 2)\n```"
    assert parse(f"Done.\nFINAL_ANSWER:\n{answer}").code == f"SUBMIT({answer!r})"


def test_a_cell_between_two_mentions_of_the_marks_runs():
    assert parse("The logs use <think> tags.\n```python\nprint(1)\n```\nThat skips </think>.").code == "print(1)"


def test_a_draft_in_thinking_that_never_ends_does_not_run():
    assert parse("Let me see.\n[THINK]\n```python\ndraft()\n```")[1:] == (None, NO_CELL)


def test_a_cell_runs_though_the_limit_cut_its_closing_fence_short():
    assert parse("```python\nprint(1)\n``", cut=True).code == "print(1)"


def test_json_with_a_field_named_code_is_no_cell():
    assert parse('The row is {"code": "A7", "name": "x"}.')[1:] == (None, NO_CELL)


PIECES = [
    "```",
    "python",
    "\n",
    " ",
    "print(1)",
    '"""',
    "</think>",
    "<think>",
    "<code>",
    "</code>",
    "FINAL_ANSWER:",
    "x",
]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join), st.booleans())
def test_any_reply_gives_a_cell_or_a_remark(reply, cut):
    parsed = parse(reply, cut)
    assert parsed.code or parsed.remark
    assert parsed.kept in reply.replace("\r\n", "\n")
    if cut and parsed.code:
        assert syntax_tree(parsed.code)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["```", "```python", "\n", "a", " "]), max_size=12).map("".join))
def test_a_cell_survives_whatever_its_strings_hold(text):
    code = f'text = """{text}."""\nprint(text)'
    assert parse(f"```python\n{code}\n```\nOutput: 1").code.split() == code.split()
