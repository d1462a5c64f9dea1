"""The workshop: its samples, answer keys, recordings and exercise checks."""

from rlm_workbench.labs.checkpoint import quiz
from rlm_workbench.labs.corpora import key, load, path
from rlm_workbench.labs.model_choice import setup
from rlm_workbench.labs.ranking_rules import check_rank_chunks

__all__ = ["check_rank_chunks", "key", "load", "path", "quiz", "setup"]
