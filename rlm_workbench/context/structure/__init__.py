"""A document's sections, and the chunks that follow them."""

from rlm_workbench.context.structure.chunks import CHUNK_CHARS, CHUNKINGS, Chunking, Chunks, cut
from rlm_workbench.context.structure.kinds import kind_of
from rlm_workbench.context.structure.outline import sections

__all__ = ["CHUNKINGS", "CHUNK_CHARS", "Chunking", "Chunks", "cut", "kind_of", "sections"]
