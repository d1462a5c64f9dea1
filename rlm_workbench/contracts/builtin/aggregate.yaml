name: aggregate
framing: >-
  The answer must be complete: a full list, a count or a set of pairs. Measure the input. Filter by type, then by
  keywords broad enough for every likely wording, then by meaning. Judge what is left in one llm_map wave with a complete question and a schema. Merge the
  results in code, spot-check them against the source, and re-read where they disagree.
context: Many documents or rows, any of which may count.
notes:
  verdict:
    purpose: Settles documents or rows that you judged without llm_map, or overrules it.
    fields:
      where: refs
      status: yes | no
      reason: text
answer:
  shape: the complete list, count or pairs.
  cite: true
stop:
  inspect_first: true
  examined: true
  spot_checks: 2
  computed: true
  stall_turns: 5
