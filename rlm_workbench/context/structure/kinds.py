"""The kind of document that a file's name promises."""

import re

_SUFFIXES = {
    "markdown": "md markdown mdx qmd rmd",
    "rst": "rst rest",
    "log": "log",
    "table": "csv tsv tab psv",
    "json": "json geojson",
    "records": "jsonl ndjson",
    "html": "html htm xhtml",
    "pdf": "pdf",
    "office": "docx docm doc odt rtf ppt odp",
    "book": "epub",
    "slides": "pptx pptm ppsx",
    "workbook": "xlsx xlsm xlsb xls ods",
    "image": "png jpg jpeg tif tiff gif webp bmp",
    "other_picture": "ico icns psd tga pcx pbm pgm ppm pnm pam heic heif avif jp2 jxl emf wmf dds sgi ras exr hdr",
    "mail": "eml msg",
    "mailbox": "mbox mbx",
    "mhtml": "mht mhtml",
    "zip": "zip",
    "tar": "tar tgz tbz tbz2 txz",
    "other_archive": "7z rar",
    "parquet": "parquet",
    "notebook": "ipynb",
    "subtitles": "srt vtt",
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "c": "c",
    "cpp": "h cc cpp cxx hh hpp hxx cu",
    "code": "bash cfg clj conf cs css dart ex exs gradle hs ini jl kt kts lua m php pl proto ps1 r rb scala "
    "scss sh sql svelte svg swift tf toml vue xml yaml yml zig zsh",
}
_KINDS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_COMPRESSED = re.compile(r"\.(?:gz|bz2|xz|zst)\Z")


def kind_of(file_name: str) -> str:
    """The kind for a name such as "a/b.py" or "app.log.2.gz"; "text" where the name says nothing."""
    suffixes = _COMPRESSED.sub("", file_name.lower().rpartition("/")[2]).split(".")[1:]
    if suffixes and suffixes[-1] in _KINDS:
        return _KINDS[suffixes[-1]]
    return "log" if "log" in suffixes else "text"
