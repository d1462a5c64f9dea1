"""look: a sub-model reports what a page or a figure shows."""

from dataclasses import dataclass
from typing import Any

from rlm_workbench.context import sight_of
from rlm_workbench.engine.rules import Rules
from rlm_workbench.engine.tools.admission import Admission
from rlm_workbench.engine.tools.asking import commonest_cause
from rlm_workbench.engine.tools.call import ToolCall
from rlm_workbench.engine.tools.reading import check_scope
from rlm_workbench.errors import Error
from rlm_workbench.jobs.job import SubModel
from rlm_workbench.jobs.look_job import LookJob


@dataclass(frozen=True)
class Looking:
    admission: Admission
    sub: SubModel
    reply_tokens: int
    rules: Rules

    def look(self, call: ToolCall, ref: Any, question: str) -> str | None:
        if not isinstance(question, str) or not question.strip():
            raise Error("look takes a ref and a question, as in look('report.pdf:p3', 'Which bar is tallest?').")
        if self.sub.client.limits.takes_images is False:
            raise Error(
                f"The sub-model, {self.sub.client.name}, takes no images, so no figure can be read in this run. "
                "Say in the answer what that leaves unknown."
            )
        corpus = self.rules.view.context.corpus
        ref = ref.get("ref") if isinstance(ref, dict) else ref
        check_scope(call, self.rules, [corpus.span(corpus.resolve(ref))], ref)
        sight = sight_of(corpus, ref)
        job = self.admission.run(call, LookJob(self.sub, ref, sight, question, self.reply_tokens))
        if call.ends:
            return None
        if job.unfinished_items():
            raise Error(f"The look failed: {commonest_cause(job)}")
        return f"[read from an image, at {ref}] {job.results[0].value}"
