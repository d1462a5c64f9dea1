corpus: memo.md
questions:
  - id: memo-gist
    question: What is this memo asking for, and why?
    answer: >-
      Approval by June 30 of $48,000 of tooling, so that both warehouses pack fragile goods, except lamps, in molded paper
      inserts from October 1. In a trial they cut breakage from 2.9% to 1.1%, which more than pays for them.
    must_mention: ["48,000", "June 30", "breakage"]
    evidence:
      - document: memo.md
        quote: I need approval for $48,000 of tooling by June 30
      - document: memo.md
        quote: Breakage at Alderfen fell from 2.9% to 1.1%.
