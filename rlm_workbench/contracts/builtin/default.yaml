name: default
framing: >-
  Stop as soon as the evidence settles the question; an easy one takes two turns. Locate first, and read only what
  matters. Count and compare in code. Every character that you or a sub-model read is paid for: where documents each
  need a judgement, grep broadly first and judge the hits, yourself if they fit in one output or else with one llm_map.
  Send whole documents only when no keyword could find the passage.
answer:
  cite: true
stop:
  inspect_first: true
  stall_turns: 5
