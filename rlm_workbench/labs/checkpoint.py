"""The checkpoint quiz. It needs no kernel, so it works as well in a stored notebook as in a running one."""

from pathlib import Path
from typing import Any

import jinja2
import yaml

_HERE = Path(__file__).parent


class Quiz:
    """Each question has a `situation`, and `choices` with a `text`, a `why` and, for one of them, `right`."""

    def __init__(self, questions: list[dict[str, Any]]) -> None:
        self.questions = questions

    def __repr__(self) -> str:
        lines = []
        for number, question in enumerate(self.questions, 1):
            lines.append(f"{number}. {question['situation']}")
            lines += [f"   - {choice['text']}" for choice in question["choices"]]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        page = (_HERE / "quiz.html").read_text(encoding="utf-8")
        return str(jinja2.Template(page, autoescape=True, trim_blocks=True).render(questions=self.questions))


def quiz() -> Quiz:
    """Six small design reviews. Choosing an answer shows why it is right or wrong."""
    return Quiz(yaml.safe_load((_HERE / "quiz.yaml").read_text(encoding="utf-8")))
