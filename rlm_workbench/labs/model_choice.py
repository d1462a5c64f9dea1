"""Which model the lessons use: the recordings, unless one setting names another."""

from pathlib import Path
from typing import NamedTuple

lazy import pandas as pd

from rlm_workbench.api import defaults
from rlm_workbench.models import Model
from rlm_workbench.models.keys import settings

RECORDINGS = Path(__file__).parent / "recordings"
RECORDED = f"recorded:{RECORDINGS}"


class Choice(NamedTuple):
    model: str | Model
    sub_model: str | Model

    @property
    def description(self) -> str:
        root, sub = map(_described, self)
        return root if sub == root else f"{root} Sub-model: {sub}"


def setup(model: str | Model | None = None, sub_model: str | Model | None = None) -> None:
    """Set this kernel's default model: `model`, else RLM_LAB_MODEL in the environment or .env, else the recordings.

    RLM_MODEL and RLM_SUB_MODEL are passed over, so that settings made for other work never make a lesson spend money.
    """
    pd.set_option("display.max_colwidth", 200)  # the lessons' tables hold quotes and claims
    choice = chosen(model, sub_model)
    print(f"Model: {choice.description}")
    for earlier in ("api_base", "api_key"):  # they were meant for the model that this one replaces
        defaults.pop(earlier, None)
    defaults.update(choice._asdict())


def chosen(model: str | Model | None = None, sub_model: str | Model | None = None) -> Choice:
    if model is None and (model := settings().get("RLM_LAB_MODEL")):
        sub_model = sub_model or settings().get("RLM_LAB_SUB_MODEL")
    return Choice(model or RECORDED, sub_model or model or RECORDED)


def _described(model: str | Model) -> str:
    name = (model if isinstance(model, Model) else Model(model)).name
    if name.startswith("recorded:"):
        return "recorded, model-written replies. No key is needed, and nothing leaves this machine."
    if name == "manual":
        return "manual. You copy each prompt into a chat, and paste its reply back."
    return f"{name}, live. It gets the text that a run reads, and its provider may charge for that."
