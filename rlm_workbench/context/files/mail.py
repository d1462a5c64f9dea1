"""Mails, mailboxes and saved web pages. Attachments are handed back, to be read as documents of their own."""

import re
from email.message import Message
from typing import NamedTuple

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.mime import Attachment, Body, header, parse
from rlm_workbench.context.files.naming import distinct
from rlm_workbench.context.files.paged import join_units
from rlm_workbench.context.files.sections import cited_by_section
from rlm_workbench.context.structure.headings import Heading, nest
from rlm_workbench.context.structure.markup import markdown_headings

_SHOWN_HEADERS = ("From", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject")
_SEPARATOR = re.compile(rb"^From (?:.*\d:\d\d.*|(?:-|\S+@\S+)?[ \r]*)\n(?=[!-9;-~]+:)", re.MULTILINE)
_ESCAPED_FROM = re.compile(rb"\n>(>*From )")
_ID = re.compile(r"<[^<>]+>")
_LABEL_WORDS = 5


class Mail(NamedTuple):
    document: Document
    attachments: list[Attachment]


def read_mail(name: str, message: Message, encoding: str | None) -> Mail:
    figures = Figures()
    body = Body(message, figures, encoding)
    attachments = _named(body.attachments, "")
    text, _ = join_units("", figures.fill([_text(message, body, attachments)]))
    sections = nest(markdown_headings(text), len(text))
    unread = _joined([*body.unread, figures.unread])
    document = Document(name, text, "mail", sections=sections, unread=unread, has_marks=True, figures=figures.found)
    return Mail(document, attachments)


def read_mailbox(name: str, data: bytes, encoding: str | None) -> Mail:
    """The messages thread by thread. Each is a section, numbered by its place in the file, as in §3-re-delivery."""
    pieces = [piece for piece in _SEPARATOR.split(data) if piece.strip(b"\xef\xbb\xbf \r\n")]
    messages = [parse(_ESCAPED_FROM.sub(rb"\n\1", piece)) for piece in pieces]
    titles = [f"{number}. {header(one, 'Subject') or '(no subject)'}" for number, one in enumerate(messages, 1)]
    labels = ["-".join(re.findall(r"\w+", title.lower())[: _LABEL_WORDS + 1]) for title in titles]
    parents = _parents(messages)
    order = _by_thread(parents)

    figures = Figures()
    texts, attachments, unread = [], [], []
    for index in order:
        body, parent = Body(messages[index], figures, encoding), parents[index]
        own = _named(body.attachments, f"{index + 1}/")
        opening = f"# {titles[index]}" if parent is None else f"## {titles[index]}\nIn reply to: §{labels[parent]}"
        texts.append(f"{opening}\n{_text(messages[index], body, own)}\n\n")
        attachments += own
        unread += [f"message {index + 1}: {reason}" for reason in body.unread]
    text, units = join_units("§", figures.fill(texts), [labels[index] for index in order])
    headings = [
        Heading(start, 1 if parents[index] is None else 2, titles[index])
        for index, start in zip(order, units.starts, strict=True)
    ]
    document = Document(
        name,
        text,
        "mail",
        units=units,
        sections=nest(headings, len(text)),
        unread=_joined([figures.unread, *unread]),
        has_marks=True,
        figures=figures.found,
    )
    return Mail(document, attachments)


def read_saved_page(name: str, data: bytes, encoding: str | None) -> Document:
    """An MHTML file: the page and its frames. The parts that these do not show are styles, fonts and scripts."""
    figures = Figures()
    body = Body(parse(data), figures, encoding)
    document = cited_by_section(name, "\n\n".join(body.texts) + "\n", "html", figures)
    document.unread = _joined([*body.unread, document.unread])
    return document


def _named(attachments: list[Attachment], folder: str) -> list[Attachment]:
    paths = distinct([one.path for one in attachments])
    return [one._replace(path=folder + path) for one, path in zip(attachments, paths, strict=True)]


def _text(message: Message, body: Body, attachments: list[Attachment]) -> str:
    lines = [f"{name}: {value}" for name in _SHOWN_HEADERS if (value := header(message, name))]
    if attachments:
        lines.append(f"Attachments: {', '.join(one.path for one in attachments)}")
    return "\n\n".join(filter(None, ["\n".join(lines), *body.texts]))


def _parents(messages: list[Message]) -> list[int | None]:
    """For each message, the nearest one in the file that it answers."""
    places: dict[str, int] = {}
    for index, message in enumerate(messages):
        for identifier in _ID.findall(header(message, "Message-ID")):
            places.setdefault(identifier, index)
    parents = []
    for index, message in enumerate(messages):
        earlier = _ID.findall(f"{header(message, 'References')} {header(message, 'In-Reply-To')}")
        known = [places[identifier] for identifier in earlier if places.get(identifier, index) != index]
        parents.append(known[-1] if known else None)
    return parents


def _by_thread(parents: list[int | None]) -> list[int]:
    """The messages' places, each followed by its replies. Those that answer one another in a ring come last."""
    replies: dict[int | None, list[int]] = {}
    for index, parent in enumerate(parents):
        replies.setdefault(parent, []).append(index)
    order, waiting = [], replies.get(None, [])[::-1]
    while waiting:
        order.append(waiting.pop())
        waiting += reversed(replies.get(order[-1], []))
    return order + sorted(set(range(len(parents))) - set(order))


def _joined(reasons: list[str]) -> str:
    listed = list(dict.fromkeys(filter(None, reasons)))
    return "; ".join(listed[:5]) + (f"; and {len(listed) - 5:,} more" if len(listed) > 5 else "")
