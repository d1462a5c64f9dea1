"""Files that hold credentials, known by their name or by a private key in their text."""

import re

SECRET_FOLDERS = {".aws", ".azure", ".docker", ".gnupg", ".kube", ".secrets", ".ssh"}
SECRET_NAME = "its name says that it may hold secrets; to send it all the same, pass its text to rlm.Context"

_SECRET_NAME = re.compile(
    r"""
    \.env(?:rc|[._-].*)? | .*\.env
    | id_(?:rsa|dsa|ecdsa|ed25519)(?:_\w+)?
    | .*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|tfstate|tfvars|secrets?)
    | [._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg|boto|my\.cnf|vault-token|\w+_history)
    | \.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini|cfg|csv|txt|properties|db|sqlite3?|parquet))?
    | (?:client_secret.*|service[-_]?account.*|.*[-_]credentials|kaggle)\.json
    | kubeconfig
    | access_tokens\.db | key[34]\.db | (?:cookies|signons)\.sqlite | login\ data  # SQLite files
    | \.(?:aws|azure|docker|gnupg|kube|secrets|ssh)\.(?:zip|tar|t[gx]z|tbz2?)
    """,
    re.VERBOSE,
)
_COPY = re.compile(r"(?:\.(?:bak|backup|old|orig|gz|bz2|xz|zst|\d+)|~)+$| \(\d+\)(?=\.|$)")
_TEMPLATES = (".example", ".sample", ".template", ".dist")
# A marker that code merely mentions is no key: it must end its line, or be followed by a key's body.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:[ \t]*\n|\\n[A-Za-z0-9+/]|(?:(?!-----).){0,200}?[A-Za-z0-9+/]{40})",
    re.DOTALL,
)


def has_secret_name(name: str) -> bool:
    name = _COPY.sub("", name.lower())
    return bool(_SECRET_NAME.fullmatch(name)) and not name.endswith(_TEMPLATES)


def holds_private_key(text: str) -> bool:
    return text.startswith("PuTTY-User-Key-File-") or ("PRIVATE KEY" in text and bool(_PRIVATE_KEY.search(text)))
