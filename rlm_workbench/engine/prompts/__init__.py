"""The templates of the root model's prompts."""

from rlm_workbench.jobs.prompts import renderer

render = renderer("rlm_workbench.engine")
