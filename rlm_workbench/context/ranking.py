"""Ranking chunks for a query: BM25, and the simple count of shared words that the course sets beside it."""

import re
from collections.abc import Iterable, Sequence

from rlm_workbench.context.affixes import stems_in
from rlm_workbench.context.folding import fold
from rlm_workbench.context.spans import Span
from rlm_workbench.errors import Error

_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")  # scripts that put no space between words
_CAMEL_HUMP = re.compile(r"[A-Z](?<=[a-z][A-Z])[a-z]+")
_BROKEN_WORD = re.compile(r"-(?<=[^\W\d_]-)[ \t]*\r?\n[ \t]*([^\W\d_]+)")
_LAST_WORD = re.compile(r"[^\W\d_]+\Z")
_SUBSCRIPTED = re.compile(r"\b[^\W_]{1,20}(?:_\{\d+\}[^\W_]*)+")
_MAX_TERMS = 200


def rank_chunks(chunks: Sequence[str], query: str, top_k: int = 3) -> list[int]:
    """Indices of the `top_k` chunks that hold the most different words of the query, best first.

    A word is a lowercased run of letters and digits. Earlier chunks win ties, and one with no such word is left out.
    """

    def words(text: str) -> set[str]:
        return set(re.findall(r"[^\W_]+", text.lower()))

    texts = list(chunks)
    if isinstance(chunks, str) or not all(isinstance(text, str) for text in [*texts, query]):
        raise Error("rank_chunks takes a list of strs and a str: rank_chunks(['one chunk', 'another'], 'a query').")
    wanted = words(query)
    scores = [len(wanted & words(text)) for text in texts]
    return sorted((index for index, score in enumerate(scores) if score), key=lambda i: -scores[i])[: max(top_k, 0)]


class ChunkIndex:
    """A BM25 index, in memory, of (title, text) pairs."""

    def __init__(self, chunks: Iterable[tuple[str, str]]) -> None:
        import tantivy

        analyzer = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
        for step in (tantivy.Filter.lowercase(), tantivy.Filter.ascii_fold(), tantivy.Filter.stemmer("english")):
            analyzer = analyzer.filter(step)
        self._analyzer = analyzer.build()
        builder = tantivy.SchemaBuilder().add_unsigned_field("chunk", fast=True, indexed=True)
        for field in ("title", "text"):
            builder.add_text_field(field, tokenizer_name="words", index_option="freq")
        self._schema = builder.build()
        index = tantivy.Index(self._schema)
        index.register_tokenizer("words", self._analyzer)
        writer = index.writer(num_threads=1)  # one thread keeps the chunks in order, and so the ties
        for chunk, (title, text) in enumerate(chunks):
            document = tantivy.Document()
            document.add_unsigned("chunk", chunk)
            document.add_text("title", _spaced(title))
            document.add_text("text", _spaced(text))
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self._searcher = index.searcher()

    def terms(self, query: str) -> list[str]:
        """The query's words as the index holds them, rarest first."""
        terms = list(dict.fromkeys(self._analyzer.analyze(_spaced(query, shortest_stem=3))))[:_MAX_TERMS]
        return sorted(terms, key=lambda term: self._searcher.doc_freq("text", term))

    def best(self, terms: list[str], k: int, ranges: list[Span]) -> list[int]:
        """The best chunks among those whose indices lie in the ranges."""
        from tantivy import Occur, Query

        words = [
            (Occur.Should, Query.term_query(self._schema, field, term, "freq"))
            for term in terms
            for field in ("title", "text")
        ]
        query = Query.boolean_query(words)
        if ranges != [(0, self._searcher.num_docs)]:
            allowed = Query.term_set_query(self._schema, "chunk", [i for a, b in ranges for i in range(a, b)])
            query = query.and_must_match(Query.const_score_query(allowed, 0.0))
        hits = self._searcher.search(query, min(k, self._searcher.num_docs), count=False).hits
        chunks = self._searcher.fast_field_values("chunk", [address for _, address in hits])
        return [int(chunk) for chunk in chunks if chunk is not None]


def _spaced(text: str, shortest_stem: int = 2) -> str:
    """The text, folded, with words that the tokenizer would not see.

    Those are the humps of camelCase, Chinese characters, words broken at a line's end, CO2 for CO_{2}, and stems.
    """
    words: list[str] = []
    if not text.isascii():
        text = fold(text.encode("utf-8", "replace").decode().replace("\xad\n", "-\n"))
        words += stems_in(text, shortest_stem)
        text = _UNSPACED.sub(r" \g<0> ", text)
    for tail in _BROKEN_WORD.finditer(text):
        if head := _LAST_WORD.search(text, max(tail.start() - 40, 0), tail.start()):
            words.append(head[0] + tail[1])
    if "_{" in text:
        words += [re.sub("[_{}]", "", word) for word in _SUBSCRIPTED.findall(text)]
    return " ".join([text, *_CAMEL_HUMP.findall(text), *words])
