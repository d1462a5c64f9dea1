"""Errors that the gateway turns into responses."""


class TallyError(Exception):
    status = 500


class InvalidRequest(TallyError):
    status = 400


class Unauthenticated(TallyError):
    status = 401


class CardDeclined(TallyError):
    status = 402


class NotFound(TallyError):
    status = 404


class TooManyRequests(TallyError):
    status = 429


class PoolExhausted(TallyError):
    status = 503


class UpstreamTimeout(TallyError):
    status = 504
