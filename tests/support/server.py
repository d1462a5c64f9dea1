"""A scripted model server on loopback that speaks the OpenAI, Anthropic, Gemini and Ollama wire formats.

with Server() as server:
    server.script("root", ["first reply", Scripted(status=429, retry_after=1), "last reply, which repeats"])
    server.script("sub", lambda received: received.prompt.upper())
    ...  # call model="openai/root" with api_base=server.url
    assert len(server.sent("root")) == 3
"""

import asyncio
import contextlib
import inspect
import json
import socket
import threading
import time
from dataclasses import KW_ONLY, dataclass, field

from aiohttp import web


@dataclass
class Scripted:
    """One reply, or one way of failing."""

    text: str | None = ""
    _: KW_ONLY
    delay: float = 0  # seconds before the first byte
    piece_delay: float = 0  # seconds between the pieces of a stream
    finish_reason: str = "stop"
    usage: bool = True
    input_tokens: int | None = None  # by default, a token is four characters
    output_tokens: int | None = None
    cached_tokens: int = 0  # the part of the input that was read from the prompt cache
    status: int = 200  # for any other, `text` is the error's message
    retry_after: float | str | None = None
    headers: dict = field(default_factory=dict)
    error: dict | None = None  # OpenAI's format only: the whole error, which with status 200 comes in mid-stream
    tool_call: str | None = None  # OpenAI's format only: the arguments of a call that the server parsed out
    # "cut": the connection drops halfway. "unfinished": a stream ends cleanly halfway. "hang": no byte ever comes.
    # "stall": silence from halfway. "junk": status 200 and a body that is no reply.
    fault: str | None = None


@dataclass
class Received:
    """One request. `messages` are {"role", "content"} with plain text, whatever the wire format was."""

    model: str
    messages: list
    body: dict
    headers: dict
    path: str = ""
    time: float = 0  # time.monotonic() on arrival

    @property
    def prompt(self):
        return self.messages[-1]["content"]

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.messages)


def _plain(content):
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


def _event(data, name=None):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


class _Wire:
    """How one provider writes a reply: `whole`, or as a stream of `opening`, each `piece`, and `closing`."""

    stream_type = "text/event-stream"

    def __init__(self, received, reply):
        self.body, self.model, self.reply = received.body, received.model, reply
        self.cut_off = reply.finish_reason == "length"
        self.input = len(received.text) // 4 + 1 if reply.input_tokens is None else reply.input_tokens
        self.output = len(reply.text or "") // 4 + 1 if reply.output_tokens is None else reply.output_tokens

    @staticmethod
    def messages(body):
        return [{"role": message["role"], "content": _plain(message.get("content"))} for message in body["messages"]]

    def streams(self, path):
        return bool(self.body.get("stream"))

    def error(self, message):
        return {"error": self.reply.error or {"message": message, "type": "error", "code": self.reply.status}}

    def opening(self):
        return ""


class _OpenAI(_Wire):
    def _frame(self, kind, choices, usage=False):
        frame = {"id": "reply", "object": kind, "created": 1, "model": self.model, "choices": choices}
        if usage:
            frame["usage"] = {
                "prompt_tokens": self.input,
                "completion_tokens": self.output,
                "total_tokens": self.input + self.output,
                "prompt_tokens_details": {"cached_tokens": self.reply.cached_tokens},
            }
        return frame

    def _tool_calls(self):
        function = {"name": "python", "arguments": self.reply.tool_call}
        call = {"index": 0, "id": "call_1", "type": "function", "function": function}
        return {"tool_calls": [call]} if self.reply.tool_call else {}

    def _chunk(self, delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return _event(self._frame("chat.completion.chunk", [choice]))

    def whole(self):
        message = {"role": "assistant", "content": self.reply.text} | self._tool_calls()
        choice = {"index": 0, "message": message, "finish_reason": self.reply.finish_reason}
        return self._frame("chat.completion", [choice], self.reply.usage)

    def opening(self):
        return self._chunk({"role": "assistant", "content": ""})

    def piece(self, text):
        return self._chunk({"content": text})

    def closing(self):
        counted = self.reply.usage and (self.body.get("stream_options") or {}).get("include_usage")
        usage = _event(self._frame("chat.completion.chunk", [], True)) if counted else ""
        if self.reply.error:
            return _event({"error": self.reply.error})
        call = self._chunk(self._tool_calls()) if self.reply.tool_call else ""
        return call + self._chunk({}, self.reply.finish_reason) + usage + "data: [DONE]\n\n"


class _Anthropic(_Wire):
    @staticmethod
    def messages(body):
        system = [{"role": "system", "content": _plain(body["system"])}] if body.get("system") else []
        return system + _Wire.messages(body)

    def _event(self, name, **data):
        return _event({"type": name, **data}, name)

    def whole(self):
        cached = self.reply.cached_tokens
        usage = {"input_tokens": self.input - cached, "cache_read_input_tokens": cached, "output_tokens": self.output}
        return {
            "id": "reply",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": [{"type": "text", "text": self.reply.text}] if self.reply.text else [],
            "stop_reason": "max_tokens" if self.cut_off else "end_turn",
            "usage": usage if self.reply.usage else {},
        }

    def opening(self):
        start = self._event("message_start", message=self.whole() | {"content": [], "stop_reason": None})
        return start + self._event("content_block_start", index=0, content_block={"type": "text", "text": ""})

    def piece(self, text):
        return self._event("content_block_delta", index=0, delta={"type": "text_delta", "text": text})

    def closing(self):
        whole = self.whole()
        delta = self._event("message_delta", delta={"stop_reason": whole["stop_reason"]}, usage=whole["usage"])
        return self._event("content_block_stop", index=0) + delta + self._event("message_stop")


class _Gemini(_Wire):
    @staticmethod
    def messages(body):
        system = body.get("system_instruction") or body.get("systemInstruction")
        turns = ([system | {"role": "system"}] if system else []) + body["contents"]
        return [{"role": t["role"].replace("model", "assistant"), "content": _plain(t["parts"])} for t in turns]

    def streams(self, path):
        return "streamGenerateContent" in path

    def _frame(self, text, last):
        frame = {"candidates": [{"index": 0, "content": {"role": "model", "parts": [{"text": text or ""}]}}]}
        if last:
            frame["candidates"][0]["finishReason"] = "MAX_TOKENS" if self.cut_off else "STOP"
        if last and self.reply.usage:
            frame["usageMetadata"] = {
                "promptTokenCount": self.input,
                "cachedContentTokenCount": self.reply.cached_tokens,
                "candidatesTokenCount": self.output,
                "totalTokenCount": self.input + self.output,
            }
        return frame

    def whole(self):
        return self._frame(self.reply.text, True)

    def piece(self, text):
        return _event(self._frame(text, False))

    def closing(self):
        return _event(self._frame("", True))


class _Ollama(_Wire):
    stream_type = "application/x-ndjson"

    def error(self, message):
        return {"error": message}

    def _frame(self, text, done):
        frame = {"model": self.model, "message": {"role": "assistant", "content": text or ""}, "done": done}
        if done:
            frame["done_reason"] = self.reply.finish_reason
        if done and self.reply.usage:
            frame |= {"prompt_eval_count": self.input, "eval_count": self.output}
        return frame

    def whole(self):
        return self._frame(self.reply.text, True)

    def piece(self, text):
        return json.dumps(self._frame(text, False)) + "\n"

    def closing(self):
        return json.dumps(self._frame("", True)) + "\n"


_WIRES = {"/chat/completions": _OpenAI, "/messages": _Anthropic, "enerateContent": _Gemini, "/api/chat": _Ollama}


class Server:
    """Beyond `capacity` requests at once it answers 429, or with `queue=True` makes the rest wait their turn."""

    def __init__(self, capacity=None, queue=False):
        self.capacity, self.queue = capacity, queue
        self.requests = []  # every Received, refused ones too
        self.peak = 0  # the most requests held at once, queued ones included
        self.active = 0
        self.refused = 0  # how many got a 429 for being beyond the capacity
        self.ollama_window = 32768  # what /api/show reports for a scripted model
        self._scripts = {}

    def script(self, model, replies):
        """`replies` is a list, used in order with the last one repeating, or a (maybe async) function of a Received."""
        if callable(replies):
            self._scripts[model] = replies
        else:
            left = [replies] if isinstance(replies, str | Scripted) else list(replies)
            self._scripts[model] = lambda _: left.pop(0) if len(left) > 1 else left[0]

    def sent(self, model):
        return [received for received in self.requests if received.model == model]

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.root = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.url = f"{self.root}/v1"
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(listener, ready)), daemon=True)
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    async def _serve(self, listener, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        self._turns = asyncio.Semaphore(self.capacity) if self.queue else contextlib.nullcontext()
        app = web.Application(client_max_size=2**30)
        app.router.add_post("/{path:.*}", self._handle)
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=1024).start()
        ready.set()
        await self._stop.wait()
        await runner.cleanup()

    async def _handle(self, request):
        body = json.loads(await request.read())
        if request.path.endswith("/api/show"):
            return self._show(body.get("model") or body.get("name"))
        wire = next((wire for ending, wire in _WIRES.items() if request.path.endswith(ending)), None)
        if wire is None:
            raise web.HTTPNotFound
        model = body.get("model") or request.path.rpartition("/")[2].partition(":")[0]
        received = Received(model, wire.messages(body), body, request.headers.copy(), request.path, time.monotonic())
        self.requests.append(received)
        if self.capacity and not self.queue and self.active >= self.capacity:
            self.refused += 1
            return await self._answer(request, wire(received, Scripted("Too many requests at once", status=429)))
        self.active += 1
        self.peak = max(self.peak, self.active)
        try:
            async with self._turns:
                script = self._scripts.get(model)
                reply = script(received) if script else Scripted(f"The model {model} does not exist", status=404)
                reply = await reply if inspect.isawaitable(reply) else reply
                reply = reply if isinstance(reply, Scripted) else Scripted(reply)
                await asyncio.sleep(reply.delay)
                return await self._answer(request, wire(received, reply))
        finally:
            self.active -= 1

    def _show(self, model):
        if model not in self._scripts:
            return web.json_response({"error": f"model '{model}' not found"}, status=404)
        info = {"general.architecture": "llama", "llama.context_length": self.ollama_window}
        return web.json_response({"template": "", "model_info": info, "capabilities": ["completion"]})

    async def _answer(self, request, wire):
        reply, streams = wire.reply, wire.streams(request.path)
        headers = reply.headers | ({} if reply.retry_after is None else {"Retry-After": str(reply.retry_after)})
        if reply.fault == "hang":
            await self._stop.wait()
        if reply.fault == "junk":
            return web.Response(text="<html>Sign in to use this network</html>", content_type="text/html")
        if reply.status != 200:
            return web.json_response(wire.error(reply.text or "Scripted error"), status=reply.status, headers=headers)
        if not streams and not reply.fault:
            return web.json_response(wire.whole(), headers=headers)

        if streams:
            text = reply.text or ""
            size = max(4, len(text) // 8)
            pieces = [wire.piece(text[start : start + size]) for start in range(0, len(text), size)]
            pieces = [wire.opening(), *pieces, wire.closing()]
        else:
            whole = json.dumps(wire.whole())
            pieces = [whole[: len(whole) // 2], whole[len(whole) // 2 :]]
        response = web.StreamResponse(headers=headers)
        response.content_type = wire.stream_type if streams else "application/json"
        with contextlib.suppress(ConnectionError):  # the client may hang up
            await response.prepare(request)
            for piece in filter(None, pieces[: len(pieces) // 2] if reply.fault else pieces):
                await response.write(piece.encode())
                await asyncio.sleep(reply.piece_delay)
            if reply.fault == "stall":
                await self._stop.wait()
            if reply.fault == "cut" and request.transport:
                request.transport.close()
        return response
