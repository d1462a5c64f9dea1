"""The kind of document that a file's name promises."""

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


def kind_of(file_name: str) -> str:
    """The kind for a name such as "a/b.py" or "app.log.2.gz"; "text" where the name says nothing."""
    suffixes = file_name.lower().rpartition("/")[2].removesuffix(".gz").split(".")[1:]
    if suffixes and suffixes[-1] in _KINDS:
        return _KINDS[suffixes[-1]]
    return "log" if "log" in suffixes else "text"
