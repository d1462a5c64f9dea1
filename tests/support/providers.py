"""Each provider's own route through litellm, and its errors as its documentation and its users' reports give them."""

import rlm_workbench as rlm
from rlm_workbench.models.library import load_litellm
from tests.support.server import Scripted

MODELS = {
    "anthropic": "claude-sonnet-5-5",
    "openai": "gpt-6.2-sol",
    "gemini": "gemini-3.8-flash",
    "azure": "gpt-6-sol",
    "bedrock": "us.anthropic.claude-sonnet-5-5",
    "ollama": "llama3.1",
}
HOSTED = [route for route in MODELS if route != "ollama"]
TOKENIZERS = {  # Anthropic publishes no tokenizer, only its average
    "anthropic": lambda text: round(len(text) / 2.5),
    "openai": lambda text: load_litellm().token_counter("gpt-4o", text=text),
}
KEY = "sk-routed-0123456789abcdef"


def routed(server, route, name=None, **params):
    """A model on a provider's route, whose requests go to the test server."""
    given = {"api_base": server.url if route in ("openai", "gemini") else server.root, "api_key": KEY}
    if route == "bedrock":
        given["aws_region_name"] = "us-east-1"
    return rlm.Model(f"{route}/{name or MODELS[route]}", **given | params)


def _openai(status, message, kind, code, **more):
    return Scripted(status=status, error={"message": message, "type": kind, "param": None, "code": code}, **more)


def _anthropic(status, kind, message, **more):
    return Scripted(status=status, error={"type": kind, "message": message, **more})


def _gemini(status, name, message, *details):
    return Scripted(status=status, error={"code": status, "message": message, "status": name, "details": details})


def _bedrock(status, kind, message):
    return Scripted(status=status, error={"message": message}, headers={"x-amzn-ErrorType": kind})


def _gemini_quota(quota):
    return _gemini(
        429,
        "RESOURCE_EXHAUSTED",
        "You exceeded your current quota, please check your plan and billing details. To monitor your current usage, "
        "head to: https://ai.dev/usage?tab=rate-limit.",
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.01s"},
    )


_QUOTA = "You exceeded your current quota, please check your plan and billing details."
_INVALID = "invalid_request_error"

# By route, and by what is wrong.
ERRORS = {
    "openai": {
        "key": _openai(401, "Incorrect API key provided.", _INVALID, "invalid_api_key"),
        "credit in type": _openai(429, _QUOTA, "insufficient_quota", None),
        "credit in code": _openai(429, _QUOTA, _INVALID, "insufficient_quota"),
        "credit not active": _openai(429, "Your account is not active.", "billing_not_active", "billing_not_active"),
        "filter as 403": _openai(403, "m requires moderation. Your input was flagged for violence.", None, 403),
        "spend limit": _openai(429, _QUOTA, "insufficient_quota", "project_spend_limit_exceeded"),
        "daily quota": _openai(
            429, "Rate limit reached on requests per day (RPD): Limit 200, Used 200.", "requests", "rate_limit_exceeded"
        ),
        "access": _openai(403, "Project `proj_1` does not have access to model `m`", _INVALID, "model_not_found"),
        "too large": _openai(
            429,
            "Request too large for m on tokens per min (TPM): Limit 30000, Requested 32145.",
            "tokens",
            "rate_limit_exceeded",
        ),
        "filter": _openai(
            400, "Your prompt was flagged as potentially violating our usage policy.", _INVALID, "invalid_prompt"
        ),
        "rate": _openai(429, "Rate limit reached on requests per min (RPM).", "requests", "rate_limit_exceeded"),
        "overload": _openai(503, "The engine is currently overloaded, please try again later.", "server_error", None),
    },
    "azure": {
        "key": _openai(401, "Access denied due to invalid subscription key or wrong API endpoint.", None, "401"),
        "access": _openai(403, "Access denied due to Virtual Network/Firewall rules.", None, "403"),
        "filter": _openai(
            400, "The response was filtered due to the prompt triggering a content policy.", None, "content_filter"
        ),
        "rate": _openai(429, "Requests have exceeded token rate limit of your current pricing tier.", None, "429"),
    },
    "anthropic": {
        "key": _anthropic(401, "authentication_error", "invalid x-api-key"),
        "credit": _anthropic(400, _INVALID, "Your credit balance is too low to access the Anthropic API."),
        "spend limit": _anthropic(400, _INVALID, "You have reached your specified API usage limits."),
        "spend limit as 429": _anthropic(
            429, "rate_limit_error", "Access is paused.", details={"error_code": "enforced_spend_limit_reached"}
        ),
        "access": _anthropic(403, "permission_error", "Your API key does not have permission to use the resource."),
        "window": _anthropic(400, _INVALID, "prompt is too long: 1200000 tokens > 1000000 maximum"),
        "rate": _anthropic(429, "rate_limit_error", "This request would exceed 50 requests per minute."),
        "overload": _anthropic(529, "overloaded_error", "Overloaded"),
    },
    "gemini": {
        "key": _gemini(400, "INVALID_ARGUMENT", "API key not valid.", {"reason": "API_KEY_INVALID"}),
        "spend limit": _gemini(429, "RESOURCE_EXHAUSTED", "Your project has exceeded its monthly spending cap."),
        "daily quota": _gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier"),
        "access by place": _gemini(400, "FAILED_PRECONDITION", "User location is not supported for the API use."),
        "access": _gemini(403, "PERMISSION_DENIED", "Generative Language API has not been used in project 1."),
        "window": _gemini(400, "INVALID_ARGUMENT", "The input token count (1200000) exceeds the maximum allowed."),
        "rate": _gemini_quota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier"),
        "overload": _gemini(503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
    },
    "bedrock": {
        "key": _bedrock(403, "UnrecognizedClientException", "The security token included in the request is invalid."),
        "daily quota": _bedrock(
            429, "ThrottlingException", "Too many tokens per day, please wait before trying again."
        ),
        "name": _bedrock(400, "ValidationException", "The provided model identifier is invalid."),
        "access": _bedrock(403, "AccessDeniedException", "You don't have access to the model with the specified ID."),
        "window": _bedrock(400, "ValidationException", "Input is too long for requested model."),
        "rate": _bedrock(429, "ThrottlingException", "Too many tokens, please wait before trying again."),
        "overload": _bedrock(503, "ServiceUnavailableException", "Bedrock is unable to process your request."),
    },
    "ollama": {
        "key": Scripted("unauthorized", status=401),
        "memory": Scripted("model requires more system memory (9 GiB) than is available (4 GiB)", status=500),
        "spend limit": Scripted("you have reached your weekly usage limit", status=429),
        "overload": Scripted("server busy, please try again. maximum pending requests exceeded", status=503),
    },
}


def errors(*beginnings):
    """The route and the name of each error whose name begins so."""
    return [(route, name) for route, each in ERRORS.items() for name in each if name.startswith(beginnings)]
