"""One MIME message taken apart: its headers, the parts that a mail program shows, and its attachments."""

import base64
import codecs
import email
import email.errors
import email.policy
import mimetypes
import re
from email.headerregistry import HeaderRegistry
from email.message import Message
from typing import NamedTuple
from urllib.parse import unquote, urljoin

from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.naming import inner_path
from rlm_workbench.context.files.plain import text_with_note
from rlm_workbench.context.files.web_pages import html_text
from rlm_workbench.decoding import decode

# Mail programs write the first name and mean the second. For ASCII they may mean anything, so it is inferred.
_MEANT = {
    "ascii": None,
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
    "iso2022_jp": "iso2022_jp_ext",
}
_WORD_CHARSET = re.compile(r"(?<==\?)[\w-]+(?=\?[BbQq]\?)")
_AS_FREE_TEXT = HeaderRegistry(use_default_map=False)
_SHOWN = ("text/plain", "text/html", "text/enriched", "text/rfc822-headers")
_SIGNATURES = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")
_SEALED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_BROKEN = (
    email.errors.CloseBoundaryNotFoundDefect,
    email.errors.InvalidBase64LengthDefect,
    email.errors.InvalidBase64PaddingDefect,
)


class Attachment(NamedTuple):
    path: str
    content: bytes | Message  # the latter for a forwarded mail
    encoding: str | None = None


class _Lenient(email.policy.Compat32):
    """The library's newer policy is several times slower, and fails on some headers that real mail has."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value if value.isascii() else decode(value.encode("utf-8", "surrogateescape"))


def parse(data: bytes) -> Message:
    return email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip(), policy=_Lenient())


def header(message: Message, name: str) -> str:
    return ", ".join(filter(None, map(_readable, message.get_all(name, []))))


class Body:
    """What a message shows, in `texts`, with placeholders for `figures`. `unread` says what is missing from it."""

    def __init__(self, message: Message, figures: Figures, encoding: str | None = None) -> None:
        self.texts: list[str] = []
        self.unread: list[str] = []
        self._figures, self._encoding = figures, encoding
        self._unshown: list[Message] = []
        self._used: set[Message] = set()
        self._resources: dict[str, Message] = {}
        for part in reversed(_leaves(message)):
            self._resources[f"cid:{part.get('Content-ID', '').strip('<> ')}"] = part
            self._resources[unquote(_location(part))] = part
        self.attachments: list[Attachment] = []
        try:
            self._show(message)
            self.attachments += (_attachment(part) for part in self._unshown if part not in self._used)
        except Exception as error:  # one bad message must not cost a mailbox all the others
            self.unread.append(f"it is damaged, so a part is missing ({str(error)[:100]})")
        if any(isinstance(defect, _BROKEN) for part in message.walk() for defect in part.defects):
            self.unread.append("it is cut short or damaged, so a part may be missing")

    def _show(self, part: Message) -> None:
        kind, children = part.get_content_type(), _children(part)
        is_attached = part.get_content_disposition() == "attachment"
        if kind in _SEALED:
            self.unread.append("its body is encrypted, or sealed with S/MIME; save it again from a mail program")
        elif kind == "multipart/alternative":
            self._show_best(children)
        elif kind == "message/delivery-status":
            self.texts += ["\n".join(f"{name}: {header(block, name)}" for name in block) for block in children]
        elif part.get_content_maintype() == "multipart":
            if not children:
                self.unread.append("it is damaged: its parts cannot be found")
            # A page comes before its pictures, so that those which it shows are not shown again.
            for child in sorted(children, key=_is_picture) if kind == "multipart/related" else children:
                self._show(child)
        elif kind in _SHOWN and not is_attached and not (self.texts and part.get_filename()):
            self.texts += filter(None, [self._text(part)])
        elif _is_picture(part) and not is_attached and not part.get("Content-ID") and not _location(part):
            self.texts.append(self._figures.add_file(_content(part), _readable(part.get_filename() or "")))
        elif kind not in _SIGNATURES:
            self._unshown.append(part)

    def _show_best(self, versions: list[Message]) -> None:
        """The richest version is the last. One that is no text, such as an invitation, is kept as an attachment."""
        shown = len(self.texts)
        for version in reversed(versions):
            if version.get_content_type() not in _SHOWN and not version.is_multipart():
                self._unshown += [version] if version.get_content_type() == "text/calendar" else []
            elif len(self.texts) == shown:
                self._show(version)

    def _text(self, part: Message) -> str:
        data, encoding = _content(part), codec_of(part.get_content_charset()) or self._encoding
        text, unread = text_with_note(data, encoding)
        self.unread += filter(None, [unread])
        if part.get_content_type() == "text/html":
            page = text if encoding else data  # the page itself may name its encoding
            return html_text(page, self._figures, lambda address: self._resource(_location(part), address)).strip("\n")
        if str(part.get_param("format")).lower() == "flowed":
            text = _unwrapped(text, drops_space=str(part.get_param("delsp")).lower() == "yes")
        return text.rstrip().lstrip("\n")

    def _resource(self, base: str, address: str) -> bytes | None:
        addresses = [address, urljoin(base, address)] if base and "//" not in address else [address]
        for one in filter(None, map(unquote, addresses)):
            if (part := self._resources.get(one)) is not None:
                self._used.add(part)
                return _content(part)
        return None


def _children(part: Message) -> list[Message]:
    payload = part.get_payload() if part.is_multipart() else []
    return [child for child in payload if isinstance(child, Message)]


def _leaves(part: Message) -> list[Message]:
    """The parts that hold content, apart from those of a forwarded mail."""
    if part.get_content_maintype() != "multipart":
        return [] if part.is_multipart() else [part]
    return [leaf for child in _children(part) for leaf in _leaves(child)]


def _content(part: Message) -> bytes:
    if "Content-Transfer-Encoding" in part:  # the library would not know "base64 " with its blank
        part.replace_header("Content-Transfer-Encoding", part["Content-Transfer-Encoding"].strip())
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _attachment(part: Message) -> Attachment:
    name = re.split(r"[/\\]", _readable(part.get_filename() or ""))[-1]
    if not part.is_multipart():
        name = name or f"attachment{mimetypes.guess_extension(part.get_content_type()) or ''}"
        return Attachment(inner_path(name), _content(part), codec_of(part.get_content_charset()))
    forwarded = _children(part)[0]
    if header(part, "Content-Transfer-Encoding").lower() == "base64" and not forwarded.keys():
        forwarded = parse(base64.b64decode(_content(forwarded) + b"=="))
    subject = re.sub(r"[/\\:\s]+", " ", header(forwarded, "Subject"))[:80].strip()
    return Attachment(inner_path(name or f"{subject or 'forwarded'}.eml"), forwarded)


def _is_picture(part: Message) -> bool:
    return part.get_content_maintype() == "image"


def _location(part: Message) -> str:
    return header(part, "Content-Location")


def _readable(value: str) -> str:
    """A header on one line, with its =?charset?...?= words decoded."""
    value = " ".join(value.split())
    if "=?" not in value:
        return value
    value = _WORD_CHARSET.sub(lambda label: codec_of(label[0]) or "utf-8", value)
    return " ".join(str(_AS_FREE_TEXT("any", value)).split())


def codec_of(label: str | None) -> str | None:
    """The codec that a charset's label stands for, or None where it must be inferred."""
    try:
        b"a".decode(label or "", "replace")
    except LookupError, ValueError:
        return None
    name = codecs.lookup(label or "").name
    return _MEANT.get(name, name)


def _unwrapped(text: str, drops_space: bool) -> str:
    """In flowed text, a line that ends with a space runs on into the next that is quoted as deeply."""
    paragraphs: list[tuple[int, list[str]]] = []
    runs_on = False
    for line in text.split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        words = line[depth:].removeprefix(" ")
        if not runs_on or depth != paragraphs[-1][0]:
            paragraphs.append((depth, []))
        runs_on = words.endswith(" ") and words != "-- "
        paragraphs[-1][1].append(words[:-1] if runs_on and drops_space else words)
    return "\n".join(f"{'>' * depth} {''.join(words)}" if depth else "".join(words) for depth, words in paragraphs)
