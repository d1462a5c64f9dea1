import inspect
import textwrap

import pytest

from rlm_workbench.models import estimate_tokens


@pytest.mark.parametrize(
    "text",
    [
        "The buyer may inspect the seller's books once a year, on thirty days' notice. " * 20,
        inspect.getsource(textwrap),
        "买方可以每年检查一次卖方的账簿。買主は年に一度、売主の帳簿を検査できる。" * 20,
        "Покупатель вправе раз в год проверять бухгалтерские книги продавца. " * 20,
    ],
    ids=["prose", "code", "cjk", "russian"],
)
def test_estimates_are_near_a_real_tokenizers_count(litellm, text):
    assert 0.7 < estimate_tokens(text) / litellm.token_counter(text=text) < 1.5
