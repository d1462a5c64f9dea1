"""Password hashing."""

import hashlib
import hmac
import os

# TODO(P1): raise the work factor, and rehash at sign-in.
ROUNDS = 20_000


def digest(password, salt=None):
    salt = salt or os.urandom(16)
    return salt + hashlib.pbkdf2_hmac("sha256", password.encode(), salt, ROUNDS)


def matches(password, stored):
    return hmac.compare_digest(digest(password, stored[:16]), stored)
