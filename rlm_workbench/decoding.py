"""Bytes to text, in whatever encoding a file was saved."""


def decode(data: bytes) -> str:
    from turbohtml.detect import detect

    # Without its "<", a <meta charset> tag that a file merely quotes cannot overrule the file's own bytes.
    return data.decode(detect(data.replace(b"<", b">", 1024)).codec or "utf-8").removeprefix("\ufeff")
