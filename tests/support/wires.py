"""How each provider writes a reply, an error and its rate limits, after its API reference."""

import datetime
import json
import re
import struct
import zlib


def plain(content):
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


def _event(data, name=None):
    return ((f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n").encode()


class Wire:
    """One reply: `whole`, or as a stream of `opening`, each `piece`, and `closing`.

    Thinking and text together stop at the request's output cap, as they do at every provider.
    """

    stream_type = "text/event-stream"
    finish_reasons = ()  # the provider's words for "stop", "length" and "refusal"

    def __init__(self, received, reply, count):
        self.body, self.model, self.path, self.reply = received.body, received.model, received.path, reply
        self.input = count(received.text) if reply.input_tokens is None else reply.input_tokens
        self.text, reason = reply.text, reply.finish_reason
        said = count(reply.text or "") if reply.output_tokens is None else reply.output_tokens
        self.thought, self.output = reply.thinking, reply.thinking + said
        if received.cap and self.output > received.cap:
            self.thought, self.output, reason = min(reply.thinking, received.cap), received.cap, "length"
            self.text = (reply.text or "")[: len(reply.text or "") * (self.output - self.thought) // max(said, 1)]
        self.reason = dict(zip(("stop", "length", "refusal"), self.finish_reasons, strict=True)).get(reason, reason)
        self.cached = reply.cached_tokens
        self.written = self.input - self.cached if self.writes_cache() and self.input >= 1024 else 0

    @staticmethod
    def messages(body):
        system = [{"role": "system", "content": plain(body["system"])}] if body.get("system") else []
        return system + [{"role": each["role"], "content": plain(each.get("content"))} for each in body["messages"]]

    @staticmethod
    def cap(body):
        return body.get("max_completion_tokens") or body.get("max_tokens")

    def streams(self):
        return bool(self.body.get("stream"))

    def writes_cache(self):
        return False

    def opening(self):
        return b""

    def charge(self, cap):
        """What the request counts against a limit on tokens a minute."""
        return self.input

    def limit_headers(self, name, limit, remaining, seconds_to_full):
        return {}


class OpenAI(Wire):
    finish_reasons = ("stop", "length", "content_filter")

    def writes_cache(self):
        is_automatic = (self.body.get("prompt_cache_options") or {}).get("mode") != "explicit"
        return is_automatic and bool(re.match(r"gpt-(5\.6|[6-9])", self.model))

    def error(self, message):
        return {"error": self.reply.error or {"message": message, "type": "error", "code": self.reply.status}}

    def charge(self, cap):
        return max(self.input, cap or 0)

    def limit_headers(self, name, limit, remaining, seconds_to_full):
        minutes, seconds = divmod(seconds_to_full, 60)
        reset = f"{minutes:.0f}m{seconds:.3f}s" if minutes else f"{seconds:.3f}s"
        return {
            f"x-ratelimit-limit-{name}": str(limit),
            f"x-ratelimit-remaining-{name}": str(remaining),
            f"x-ratelimit-reset-{name}": reset if seconds_to_full >= 1 else f"{seconds * 1000:.0f}ms",
        }

    def _frame(self, kind, choices, usage=False):
        frame = {"id": "reply", "object": kind, "created": 1, "model": self.model, "choices": choices}
        if usage:
            frame["usage"] = {
                "prompt_tokens": self.input,
                "completion_tokens": self.output,
                "total_tokens": self.input + self.output,
                "prompt_tokens_details": {"cached_tokens": self.cached, "cache_write_tokens": self.written},
                "completion_tokens_details": {"reasoning_tokens": self.thought},
            }
        return frame

    def _extras(self):
        function = {"name": "python", "arguments": self.reply.tool_call}
        call = {"index": 0, "id": "call_1", "type": "function", "function": function}
        extras = {"tool_calls": [call]} if self.reply.tool_call else {}
        return extras | ({"refusal": self.reply.refusal} if self.reply.refusal else {})

    def _chunk(self, delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return _event(self._frame("chat.completion.chunk", [choice]))

    def whole(self):
        message = {"role": "assistant", "content": self.text, "refusal": None} | self._extras()
        choice = {"index": 0, "message": message, "finish_reason": self.reason}
        return self._frame("chat.completion", [choice], self.reply.usage)

    def opening(self):
        return self._chunk({"role": "assistant", "content": ""})

    def piece(self, text):
        return self._chunk({"content": text})

    def closing(self):
        if self.reply.error:
            return _event({"error": self.reply.error})
        counted = self.reply.usage and (self.body.get("stream_options") or {}).get("include_usage")
        usage = _event(self._frame("chat.completion.chunk", [], True)) if counted else b""
        extras = self._chunk(self._extras()) if self._extras() else b""
        return extras + self._chunk({}, self.reason) + usage + b"data: [DONE]\n\n"


class Azure(OpenAI):
    def opening(self):
        """Azure's first chunk has no choices, only its filter's verdict on the prompt."""
        verdict = {"prompt_index": 0, "content_filter_results": {"hate": {"filtered": False, "severity": "safe"}}}
        first = {"id": "", "object": "", "created": 0, "model": "", "choices": [], "prompt_filter_results": [verdict]}
        return _event(first) + super().opening()

    def charge(self, cap):
        return self.input + (cap or 0)

    def limit_headers(self, name, limit, remaining, seconds_to_full):
        return {f"x-ratelimit-limit-{name}": str(limit), f"x-ratelimit-remaining-{name}": str(remaining)}


class Anthropic(Wire):
    finish_reasons = ("end_turn", "max_tokens", "refusal")

    def writes_cache(self):
        return "cache_control" in str(self.body)

    def error(self, message):
        return {"type": "error", "error": self.reply.error or {"type": "api_error", "message": message}}

    def limit_headers(self, name, limit, remaining, seconds_to_full):
        prefix = "anthropic-ratelimit-" + name.replace("tokens", "input-tokens")
        full_at = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=seconds_to_full)
        return {
            f"{prefix}-limit": str(limit),
            f"{prefix}-remaining": str(remaining if name == "requests" else round(remaining, -3)),
            f"{prefix}-reset": full_at.strftime("%Y-%m-%dT%H:%M:%SZ"),
        }

    def _event(self, name, **data):
        return _event({"type": name, **data}, name)

    def whole(self):
        usage = {
            "input_tokens": self.input - self.cached - self.written,
            "cache_read_input_tokens": self.cached,
            "cache_creation_input_tokens": self.written,
            "output_tokens": self.output,
        }
        thinking = [{"type": "thinking", "thinking": "", "signature": "c2ln"}] if self.thought else []
        return {
            "id": "reply",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": thinking + ([{"type": "text", "text": self.text}] if self.text else []),
            "stop_reason": self.reason,
            "usage": usage if self.reply.usage else {},
        }

    def opening(self):
        message = self.whole() | {"content": [], "stop_reason": None}
        if self.reply.usage:
            message["usage"]["output_tokens"] = 1
        start = self._event("message_start", message=message)
        return start + self._event("content_block_start", index=0, content_block={"type": "text", "text": ""})

    def piece(self, text):
        return self._event("content_block_delta", index=0, delta={"type": "text_delta", "text": text})

    def closing(self):
        if self.reply.error:
            return self._event("error", error=self.reply.error)
        delta = self._event("message_delta", delta={"stop_reason": self.reason}, usage=self.whole()["usage"])
        return self._event("content_block_stop", index=0) + delta + self._event("message_stop")


class Gemini(Wire):
    finish_reasons = ("STOP", "MAX_TOKENS", "SAFETY")

    @staticmethod
    def messages(body):
        system = body.get("system_instruction") or body.get("systemInstruction")
        turns = ([system | {"role": "system"}] if system else []) + body["contents"]
        return [{"role": t["role"].replace("model", "assistant"), "content": plain(t["parts"])} for t in turns]

    @staticmethod
    def cap(body):
        config = body.get("generationConfig", {})
        return config.get("max_output_tokens") or config.get("maxOutputTokens")

    def streams(self):
        return "streamGenerateContent" in self.path

    def error(self, message):
        return {"error": self.reply.error or {"code": self.reply.status, "message": message, "status": "UNKNOWN"}}

    def _frame(self, text, last):
        """Every frame has a usage. Thinking is counted apart from the text, and a blocked prompt has no candidates."""
        usage = {"promptTokenCount": self.input, "totalTokenCount": self.input}
        if self.reason == "blocked prompt":
            return {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}, "usageMetadata": usage}
        candidate = {"index": 0, "content": {"role": "model"} | ({"parts": [{"text": text}]} if text else {})}
        if last:
            candidate["finishReason"] = self.reason
            usage |= {
                "cachedContentTokenCount": self.cached,
                "candidatesTokenCount": self.output - self.thought,
                "thoughtsTokenCount": self.thought,
                "totalTokenCount": self.input + self.output,
            }
        return {"candidates": [candidate]} | ({"usageMetadata": usage} if self.reply.usage else {})

    def whole(self):
        return self._frame(self.text, True)

    def piece(self, text):
        return _event(self._frame(text, False))

    def closing(self):
        return _event(self.error("") if self.reply.error else self._frame("", True))


class Bedrock(Wire):
    """The Converse API. Its streams are binary event streams, with checksums."""

    stream_type = "application/vnd.amazon.eventstream"
    finish_reasons = ("end_turn", "max_tokens", "content_filtered")

    @staticmethod
    def cap(body):
        return body.get("inferenceConfig", {}).get("maxTokens")

    def streams(self):
        return self.path.endswith("-stream")

    def writes_cache(self):
        return "cachePoint" in str(self.body)

    def error(self, message):
        return self.reply.error or {"message": message}

    def charge(self, cap):
        return self.input + (cap or 0)

    def _usage(self):
        return {
            "inputTokens": self.input - self.cached - self.written,
            "cacheReadInputTokens": self.cached,
            "cacheWriteInputTokens": self.written,
            "outputTokens": self.output,
            "totalTokens": self.input + self.output,
        }

    def _event(self, name, data, kind="event"):
        fields = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
        headers = b"".join(
            bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
            for key, value in fields.items()
        )
        payload = json.dumps(data).encode()
        lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
        message = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + payload
        return message + struct.pack(">I", zlib.crc32(message))

    def whole(self):
        message = {"role": "assistant", "content": [{"text": self.text}] if self.text else []}
        return {"output": {"message": message}, "stopReason": self.reason, "usage": self._usage()}

    def opening(self):
        return self._event("messageStart", {"role": "assistant"})

    def piece(self, text):
        return self._event("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": text}})

    def closing(self):
        if self.reply.error:
            return self._event("serviceUnavailableException", self.reply.error, kind="exception")
        return (
            self._event("contentBlockStop", {"contentBlockIndex": 0})
            + self._event("messageStop", {"stopReason": self.reason})
            + self._event("metadata", {"usage": self._usage(), "metrics": {"latencyMs": 1}})
        )


class Ollama(Wire):
    stream_type = "application/x-ndjson"
    finish_reasons = ("stop", "length", "stop")  # it has no filter

    @staticmethod
    def cap(body):
        return body.get("options", {}).get("num_predict")

    def error(self, message):
        return self.reply.error or {"error": message}

    def _frame(self, text, done):
        frame = {"model": self.model, "message": {"role": "assistant", "content": text or ""}, "done": done}
        if done:
            frame["done_reason"] = self.reason
        if done and self.thought:
            frame["message"]["thinking"] = "Let me think."
        if done and self.reply.usage:
            frame |= {"prompt_eval_count": self.input, "eval_count": self.output}
        return frame

    def whole(self):
        return self._frame(self.text, True)

    def piece(self, text):
        return json.dumps(self._frame(text, False)).encode() + b"\n"

    def closing(self):
        return json.dumps(self.reply.error or self._frame("", True)).encode() + b"\n"


_BY_PATH = {
    r"/openai/(deployments/.+|v1)/chat/completions": Azure,
    r"/chat/completions": OpenAI,
    r"/messages": Anthropic,
    r"enerateContent": Gemini,
    r"/converse(-stream)?": Bedrock,
    r"/api/chat": Ollama,
}


def wire_of(path):
    return next((wire for ending, wire in _BY_PATH.items() if re.search(ending + "$", path)), None)
