name: default
framing: >-
  Stop as soon as the evidence settles the question; an easy one takes two turns. Locate first, and read only what
  matters. Count and compare in code. Where many items each need a judgement, narrow them by keyword if you safely
  can; then judge them yourself if they fit in one output, or else with one llm_map.
answer:
  cite: true
stop:
  inspect_first: true
  stall_turns: 5
