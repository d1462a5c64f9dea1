name: codebase
framing: >-
  Explain what the code does, not what its names and comments say. Follow the behaviour across files, from where it
  starts to where it shows, and rule out the likely alternatives.
context: Source files, perhaps with configuration, tests and documentation.
notes:
  file:
    purpose: A file to return to.
    fields:
      path: ref
      relevance: high | medium | low
      symbols: list?
      behaviour: text
      doubt: text?
  finding:
    purpose: One fact about what the code does.
    fields:
      claim: text
      evidence: evidence
  contradiction:
    purpose: Intent against behaviour, or one path against another. If they agree, say so in the resolution.
    fields:
      topic: text
      one_side: evidence
      other_side: evidence
      resolution: text?
answer:
  fields:
    cause: text
    files: list
    next_look: text?
  shape: the cause in a few sentences, the files and symbols involved, and where to look next if you are unsure.
  cite: true
  confidence: true
  open_questions: true
stop:
  inspect_first: true
  evidence: 2
  supported: true
  stall_turns: 5
passes:
  - name: scan
    job: Map the ground. Find the entry points and the files that may bear on the question. Do not explain yet.
    actions: [search, read, note, tools]
    save: {file: 1}
    ends: each likely file has a note.
    max_turns: 4
  - name: focus
    job: Read the likely paths closely, and record what they really do.
    scope: noted
    save: {finding: 1}
    ends: you can trace the behaviour from its start to its effect.
    max_turns: 6
  - name: contradiction
    job: Set intent against behaviour and one path against another, and try to break your explanation.
    scope: noted
    save: {contradiction: 1}
    ends: the strongest alternative is confirmed or ruled out.
    max_turns: 3
  - name: synthesis
    job: Submit the answer from your notes.
    scope: noted
    max_turns: 3
  - name: verification
    job: Re-read what the checker disputes, mend the claim or its citation, and submit again.
    max_turns: 3
