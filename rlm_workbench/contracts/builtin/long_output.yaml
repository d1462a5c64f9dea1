name: long_output
framing: >-
  The answer is longer than any one reply. Plan it, have each section written apart by the sub-model, and stitch the
  sections in code. Never print or retype a whole section.
context: The source material for the piece.
sub_call_tokens: 6000
notes:
  section:
    purpose: One section of the plan, in order.
    fields:
      title: text
      brief: text
      sources: refs
answer:
  shape: the whole piece as one Markdown str, joined in code.
stop:
  inspect_first: true
  computed: true
  stall_turns: 5
passes:
  - name: plan
    job: Survey the sources and plan sections that do not overlap.
    actions: [search, read, note, tools]
    save: {section: 2}
    ends: every section has a note with its brief and its sources.
    max_turns: 4
  - name: write
    job: >-
      Write all sections in one llm_query_batched. Each prompt holds the whole plan, that section's brief and its
      source text. Check each result's start and end, ask again for any that failed, then join them and submit.
    max_turns: 5
