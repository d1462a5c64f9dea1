"""What the manual and the recorded model share: their replies are at hand or not, and no request is ever sent."""

from collections.abc import Callable
from concurrent.futures import Future

from rlm_workbench.models.limits import Limits
from rlm_workbench.models.protocol import Progress, Reply, Request, Source
from rlm_workbench.models.tokens import estimate_tokens, prompt_tokens


class OfflineClient:
    name: str
    endpoint = ""
    reuses_replies = False
    limits = Limits()
    tokens_a_minute = None

    def stored(self, request: Request) -> Reply:
        """The reply, or a Failure that says how to get one."""
        raise NotImplementedError

    def stored_items(self, keys: list[str]) -> dict[str, Reply]:
        return {}

    def store_items(self, replies: dict[str, Reply]) -> None:
        """Pasted and recorded replies are not cached."""

    def submit(self, request: Request, report: Callable[[Progress], None]) -> Future[Reply]:
        future: Future[Reply] = Future()
        future.set_result(self.stored(request))
        return future


def reply_to(request: Request, text: str, source: Source) -> Reply:
    asked = prompt_tokens(request.messages)
    dollars = 0.0 if source is Source.RECORDING else None
    return Reply(text, "stop", asked, estimate_tokens(text), dollars=dollars, estimated=True, source=source)
