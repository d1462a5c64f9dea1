import base64
import io
from email.message import EmailMessage

import compressed_rtf
import pytest
from PIL import Image

import rlm_workbench as rlm
from rlm_workbench.errors import Error
from tests.support.files import load, ref_of, text_at, write
from tests.support.packing import outlook_file, texts, zipped

ATTACHMENT, RECIPIENT = "__attach_version1.0_#0000000", "__recip_version1.0_#0000000"


def mail(subject="Peaches", body="They come on Thursday.", **headers):
    message = EmailMessage()
    message["Subject"] = subject
    for name, value in headers.items():
        message[name.replace("_", "-")] = value
    message.set_content(body)
    return message


def chart():
    Image.linear_gradient("L").save(out := io.BytesIO(), "PNG")
    return out.getvalue()


def mailbox(*messages):
    return b"".join(b"From a@example.org Mon Mar  4 09:00:00 2024\n" + bytes(one) + b"\n" for one in messages)


@pytest.mark.parametrize("name", ["a.eml", "a.msg", "1709542800.M1P2.host"])
def test_a_mail_is_its_decoded_headers_and_its_body(name):
    message = mail("Livraison de pêches " * 5, "Voilà.", From="Zoë <z@example.org>", Message_ID="<1@x>", X_Spam="no")
    text = load(name, bytes(message).replace(b"\n", b"\r\n")).text
    assert text == f"From: Zoë <z@example.org>\nSubject:{' Livraison de pêches' * 5}\n\nVoilà.\n"


@pytest.mark.parametrize(
    ("label", "encoding", "words"),
    [
        ("iso-8859-1", "cp1252", "It’s 5 € at the café"),
        ("us-ascii", "utf-8", "Crème brûlée"),
        ("x-unknown", "utf-8", "Crème brûlée"),
        ("gb2312", "gbk", "朱镕基的报告"),
        ("iso-2022-jp", "iso2022_jp", "会議の議事録"),
    ],
)
def test_a_charset_is_taken_as_mail_programs_mean_it(label, encoding, words):
    coded = base64.b64encode(words.encode(encoding)).decode()
    headers = f"From: Zoë\nSubject: =?{label}?B?{coded}?=\nContent-Type: text/plain; charset={label}\n"
    text = load("a.eml", f"{headers}Content-Transfer-Encoding: Base64 \n\n{coded}\n").text
    assert text == f"From: Zoë\nSubject: {words}\n\n{words}\n"


def test_flowed_lines_are_joined_and_quoted_ones_stay_quoted():
    source = "Subject: a\nContent-Type: text/plain; format=flowed\n\n> Is it \n> ripe?\nIt is \nripe.\n-- \nZ\n"
    assert load("a.eml", source).text == "Subject: a\n\n> Is it ripe?\nIt is ripe.\n-- \nZ\n"


def test_the_rich_version_is_shown_with_its_picture_in_place():
    message = mail(body="View this in HTML.")
    message.add_alternative("<p>Before</p><p><img src='cid:c1'></p><p>After</p>", subtype="html")
    message.get_payload()[1].add_related(chart(), "image", "png", cid="<c1>", filename="chart.png")
    assert list(texts("a.eml", bytes(message))[0]) == ["a.eml"]
    document = load("a.eml")
    assert document.text.index("Before") < document.text.index("[figure 1") < document.text.index("After")
    assert "View this" not in document.text and document.figures[0].picture().size == (256, 256)


def test_the_plain_version_serves_where_the_rich_one_is_empty():
    message = mail()
    message.add_alternative("<html></html>", subtype="html")
    assert "Thursday" in load("a.eml", bytes(message)).text


def test_attachments_are_documents_under_the_mail_s_name():
    forwarded = mail("Fwd: a/b", "Inner words.")
    forwarded.add_attachment("item,count\nrake,4\n", filename="stock.csv")
    message = mail()
    message.add_attachment("£250\n", filename="pêches.txt", charset="cp1252")
    message.add_attachment("second\n", filename="../pêches.txt")
    message.add_attachment("KEY=1", filename=".env")
    message.add_attachment(zipped({"in.txt": "Zipped."}), "application", "octet-stream", filename="b.zip")
    message.add_attachment(chart(), "image", "png", filename="chart.png")
    message.add_attachment(forwarded)
    write({"a.eml": bytes(message)})
    context = rlm.load("a.eml")
    found = context.variables["context"]
    assert "Attachments: pêches.txt, pêches (2).txt, .env, b.zip, chart.png, Fwd a b.eml\n" in found.pop("a.eml")
    assert found.pop("a.eml/chart.png").startswith("[figure 1")
    assert found == {
        "a.eml/pêches.txt": "£250\n",
        "a.eml/pêches (2).txt": "second\n",
        "a.eml/b.zip/in.txt": "Zipped.",
        "a.eml/Fwd a b.eml": "Subject: Fwd: a/b\nAttachments: stock.csv\n\nInner words.\n",
        "a.eml/Fwd a b.eml/stock.csv": "item,count\nrake,4\n",
    }
    assert "secrets" in dict(context.skipped_files)["a.eml/.env"]
    assert len(texts("a.eml", exclude=["*.txt", "*.csv", "*.png"])[0]) == 2


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("Content-Type: application/pkcs7-mime\n\nTUlNRQ==\n", "encrypted"),
        ("Content-Type: multipart/encrypted; boundary=b\n\n--b\n\nTUlNRQ==\n--b--\n", "encrypted"),
        ("Content-Type: multipart/mixed; boundary=b\n\n--b\n\nHalf a sen", "cut short"),
        ("Content-Type: multipart/mixed; boundary=b\n\n--c\n\nTUlNRQ==\n", "damaged"),
    ],
)
def test_a_body_that_cannot_be_read_is_named(rest, cause):
    document = load("a.eml", f"Subject: a\n{rest}")
    assert cause in document.unread and "TUlNRQ" not in document.text


@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
def test_a_mailbox_is_cited_by_message_with_replies_under_what_they_answer(name):
    reply = mail("Re: Peaches", "Friday, then.\n>From now on.\n\nFrom here,\nNote: ripe", In_Reply_To="<1@x>")
    reply.add_attachment("a,b\n", filename="a.csv")
    data = mailbox(mail(Message_ID="<1@x>"), mail("Gates", "Oil them."), reply)
    assert list(texts(name, data)[0]) == [name, f"{name}/3/a.csv"]
    document = load(name)
    assert [(one.level, one.title) for one in document.sections] == [
        (1, "1. Peaches"),
        (2, "3. Re: Peaches"),
        (1, "2. Gates"),
    ]
    assert ref_of(document, "Oil them") == "§2-gates"
    cited = text_at(document, "§3-re-peaches")
    assert "In reply to: §1-peaches\n" in cited and "\nFrom now on.\n\nFrom here,\nNote: ripe" in cited


def test_one_damaged_message_does_not_cost_the_others():
    damaged = b"Subject: a\nContent-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\nAAAAA\n"
    document = load("a.mbox", mailbox(damaged, mail()))
    assert "Thursday" in document.text and document.unread.startswith("message 1: it is damaged")


def test_messages_that_answer_one_another_in_a_ring_are_all_kept():
    ring = [mail(str(n), Message_ID=f"<{n}@x>", In_Reply_To=f"<{1 - n}@x>") for n in range(2)]
    assert len(load("a.mbox", mailbox(*ring)).sections) == 2


def test_a_saved_page_is_the_page_with_its_pictures():
    page = EmailMessage()
    source = "<h1>Fees</h1><p>Ten €</p><img src='img/a.png'><h1>Tax</h1>"
    page.set_content(source, "html", cte="quoted-printable", headers=["Content-Location: https://example.org/p/"])
    page.add_related("p {}", "css")
    page.add_related(chart(), "image", "png", headers=["Content-Location: https://example.org/p/img/a.png"])
    document = load("a.mhtml", bytes(page))
    assert ref_of(document, "Ten €") == "§fees" and "p {}" not in document.text
    assert [figure.picture().size for figure in document.figures] == [(256, 256)]


def test_an_outlook_file_is_read_as_any_mail_is():
    inner = {0x0037: "Old news", 0x1000: "Inner words.", 0x0E07: 1}
    properties = {
        0x0037: "Pêches",
        0x0C1A: "Zoë",
        0x0C1F: "/O=ORCHARD/CN=ZOE",
        0x5D01: "z@example.org",
        0x0039: 133_540_164_000_000_000,
        0x1000: "The plain version.",
        0x1013: "<p>Привет</p><p><img src='cid:c1'></p>".encode("cp1251"),
        0x3FDE: 1251,
        f"{RECIPIENT}0": {0x3001: "Al", 0x39FE: "al@example.org", 0x0C15: 1},
        f"{RECIPIENT}1": {0x3001: "Bo", 0x0C15: 2},
        f"{ATTACHMENT}0": {0x3707: "pêches.csv", 0x3701: b"a,b\n"},
        f"{ATTACHMENT}1": {0x3707: "chart.png", 0x3701: chart(), 0x3712: "c1"},
        f"{ATTACHMENT}2": {"__substg1.0_3701000D": inner},
    }
    found, _ = texts("a.msg", outlook_file(properties))
    assert found.pop("a.msg").startswith(
        "From: Zoë <z@example.org>\nTo: Al <al@example.org>\nCc: Bo\nDate: Mon, 04 Mar 2024 09:00:00 +0000\n"
        "Subject: Pêches\nAttachments: pêches.csv, Old news.eml\n\nПривет\n\n[figure 1"
    )
    assert found == {"a.msg/pêches.csv": "a,b\n", "a.msg/Old news.eml": "Subject: Old news\n\nInner words.\n"}


WRAPPED = (
    rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f0 Arial;}}{\*\htmltag64 <p>}\htmlrtf {\b only rtf\htmlrtf0 "
    rb"Caf\'e9 {\*\htmltag84 &amp;}\htmlrtf &\htmlrtf0  5 \u8364?\htmlrtf }\htmlrtf0{\*\htmltag72 </p>}}"
)


@pytest.mark.parametrize(
    "body",
    [
        {0x1009: compressed_rtf.compress(WRAPPED)},
        {0x1009: compressed_rtf.compress(rb"{\rtf1\ansi Caf\'e9 & 5 \u8364?\par}")},
        {"__substg1.0_1000001E": "Café & 5 €\r\n\0".encode("cp1252"), 0x3FFD: 1252},
    ],
)
def test_an_outlook_body_is_read_in_each_of_its_forms(body):
    assert load("a.msg", outlook_file(body)).text == "Café & 5 €\n"


def test_an_outlook_file_that_is_cut_short_is_refused():
    with pytest.raises(Error, match="damaged"):
        load("a.msg", outlook_file({0x1000: "Words."})[:1_100])
