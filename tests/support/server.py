"""A scripted model server on loopback that speaks as OpenAI, Azure, Anthropic, Gemini, Bedrock and Ollama do.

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
import math
import re
import socket
import threading
import time
from dataclasses import KW_ONLY, dataclass, field

from aiohttp import web

from tests.support.wires import wire_of


@dataclass
class Scripted:
    """One reply, or one way of failing."""

    text: str | None = ""
    _: KW_ONLY
    delay: float = 0  # seconds before the first byte
    piece_delay: float = 0  # seconds between the pieces of a stream
    finish_reason: str = "stop"  # "stop", "length" or "refusal", in each provider's word for it; or any other as it is
    refusal: str | None = None  # OpenAI's format only: the field of that name
    thinking: int = 0  # tokens of reasoning before the text
    usage: bool = True
    input_tokens: int | None = None  # by default, what the server's `count_tokens` says
    output_tokens: int | None = None
    cached_tokens: int = 0  # the part of the input that was read from the prompt cache
    status: int = 200  # for any other, `text` is the error's message
    retry_after: float | str | None = None
    headers: dict = field(default_factory=dict)
    error: dict | None = None  # the provider's error object, which with status 200 comes in mid-stream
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
    cap: int | None = None  # on output tokens
    query: str = ""

    @property
    def prompt(self):
        return self.messages[-1]["content"]

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.messages)


class RateLimit:
    """So many requests and tokens in so many seconds. Each is a bucket that refills steadily, as at OpenAI."""

    def __init__(self, requests, tokens, seconds=60):
        self.limits, self.seconds = {"requests": requests, "tokens": tokens}, seconds
        self.charged = []  # the tokens of each request that was admitted
        self._levels, self._at = dict(self.limits), time.monotonic()

    def admit(self, wire, cap):
        """Charge a request if there is room. Returns its headers, and its refusal or None."""
        now, cost = time.monotonic(), {"requests": 1, "tokens": wire.charge(cap)}
        rates = {name: limit / self.seconds for name, limit in self.limits.items()}
        for name, limit in self.limits.items():
            self._levels[name] = min(limit, self._levels[name] + (now - self._at) * rates[name])
        self._at = now
        wait = max((cost[name] - self._levels[name]) / rates[name] for name in cost)
        headers, refusal = {}, None
        if cost["tokens"] > self.limits["tokens"]:
            sizes = f"Limit {self.limits['tokens']}, Requested {cost['tokens']}"
            refusal = Scripted(f"Request too large for {wire.model} on tokens per min (TPM): {sizes}.", status=429)
        elif wait > 0:  # the wait is in whole seconds of a real minute
            retry_after = math.ceil(wait * 60 / self.seconds) * self.seconds / 60
            refusal = Scripted(f"Rate limit reached for {wire.model}.", status=429, retry_after=f"{retry_after:g}")
        for name, limit in self.limits.items():
            if not refusal:
                self._levels[name] -= cost[name]
            level = self._levels[name]
            headers |= wire.limit_headers(name, limit, int(level), (limit - level) / rates[name])
        if not refusal:
            self.charged.append(cost["tokens"])
        return headers, refusal


class Server:
    """Beyond `capacity` requests at once it answers 429, or with `queue=True` makes the rest wait their turn."""

    def __init__(self, capacity=None, queue=False):
        self.capacity, self.queue = capacity, queue
        self.requests = []  # every Received, refused ones too
        self.peak = 0  # the most requests held at once, queued ones included
        self.active = 0
        self.refused = 0  # how many got a 429 for being beyond the capacity or the rate limit
        self.rate_limit = None
        self.count_tokens = lambda text: len(text) // 4 + 1
        self.ollama_capabilities = ["completion"]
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
        speaks = wire_of(request.path)
        if speaks is None:
            raise web.HTTPNotFound
        model = body.get("model") or re.search(r"/models?/(.+)(:\w+|/converse.*)$", request.path)[1]
        headers, now = request.headers.copy(), time.monotonic()
        received = Received(model, speaks.messages(body), body, headers, request.path, now, speaks.cap(body))
        received.query = request.query_string
        self.requests.append(received)

        def wire(reply):
            return speaks(received, reply, self.count_tokens)

        limits, refusal = self.rate_limit.admit(wire(Scripted()), received.cap) if self.rate_limit else ({}, None)
        if self.capacity and not self.queue and self.active >= self.capacity:
            refusal = Scripted("Too many requests at once", status=429)
        if refusal:
            self.refused += 1
            return await self._answer(request, wire(refusal), limits)
        self.active += 1
        self.peak = max(self.peak, self.active)
        try:
            async with self._turns:
                script = self._scripts.get(model)
                reply = script(received) if script else Scripted(f"The model {model} does not exist", status=404)
                reply = await reply if inspect.isawaitable(reply) else reply
                reply = reply if isinstance(reply, Scripted) else Scripted(reply)
                await asyncio.sleep(reply.delay)
                return await self._answer(request, wire(reply), limits)
        finally:
            self.active -= 1

    def _show(self, model):
        if model not in self._scripts:
            return web.json_response({"error": f"model '{model}' not found"}, status=404)
        info = {"general.architecture": "llama", "llama.context_length": self.ollama_window}
        return web.json_response({"template": "", "model_info": info, "capabilities": self.ollama_capabilities})

    async def _answer(self, request, wire, limits):
        reply, streams = wire.reply, wire.streams()
        headers = limits | reply.headers
        if reply.retry_after is not None:
            headers["Retry-After"] = str(reply.retry_after)
        if reply.fault == "hang":
            await self._stop.wait()
        if reply.fault == "junk":
            return web.Response(text="<html>Sign in to use this network</html>", content_type="text/html")
        if reply.status != 200:
            return web.json_response(wire.error(reply.text or "Scripted error"), status=reply.status, headers=headers)
        if not streams and not reply.fault:
            return web.json_response(wire.whole(), headers=headers)

        if streams:
            text = wire.text or ""
            size = max(4, len(text) // 8)
            pieces = [wire.piece(text[start : start + size]) for start in range(0, len(text), size)]
            pieces = [wire.opening(), *pieces, wire.closing()]
        else:
            whole = json.dumps(wire.whole()).encode()
            pieces = [whole[: len(whole) // 2], whole[len(whole) // 2 :]]
        response = web.StreamResponse(headers=headers)
        response.content_type = wire.stream_type if streams else "application/json"
        with contextlib.suppress(ConnectionError):  # the client may hang up
            await response.prepare(request)
            for piece in filter(None, pieces[: len(pieces) // 2] if reply.fault else pieces):
                await response.write(piece)
                await asyncio.sleep(reply.piece_delay)
            if reply.fault == "stall":
                await self._stop.wait()
            if reply.fault == "cut" and request.transport:
                request.transport.close()
        return response
