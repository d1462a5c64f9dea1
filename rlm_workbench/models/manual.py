"""A model that is a person with a chat window: they copy each prompt out, and paste its reply back."""

from rlm_workbench.errors import Error
from rlm_workbench.models.keys import redact
from rlm_workbench.models.limits import Limits
from rlm_workbench.models.offline import OfflineClient, reply_to
from rlm_workbench.models.protocol import Failure, FailureKind, Message, Reply, Request, Source, text_of


class Manual(OfflineClient):
    name = "manual"
    limits = Limits(takes_images=False)

    def __init__(self) -> None:
        self.prompt: str | None = None  # what is waiting to be copied
        self.chat = ""  # and where to
        self._asked: Request | None = None
        self._pasted: str | None = None
        self._chat: list[Message] = []  # what the root's chat window holds, less its last reply

    @property
    def has_reply(self) -> bool:
        return self._pasted is not None

    def stored(self, request: Request) -> Reply:
        if self._pasted is not None and request == self._asked:
            text, self._pasted = self._pasted, None
            self._chat = request.messages if request.stream else self._chat
            return reply_to(request, text, Source.MANUAL)
        goes_on = request.stream and request.messages[:-2] == self._chat != []
        parts = [text_of(message) for message in request.messages]
        if not goes_on and len(parts) > 2:
            parts = [f"[{message['role']}]\n{text_of(message)}" for message in request.messages]
        self._asked, self._pasted, self.prompt = request, None, "\n\n".join(parts[-1:] if goes_on else parts)
        self.chat = "the chat that you began for this run" if goes_on else "a new chat"
        if not request.stream and self._chat:
            self.chat += ", keeping the first one open"
        raise Failure(FailureKind.WAITING, f"Waiting for you to copy its prompt into {self.chat}, and paste the reply.")

    def paste(self, text: str) -> None:
        if not isinstance(text, str) or not text.strip():
            raise Error("The pasted reply is empty. Copy the model's whole reply, with its code block.")
        self._pasted, self.prompt = redact(text), None
