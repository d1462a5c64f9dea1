name: document
framing: >-
  Extract before you summarise. Keep exact quotes with their refs (keep them in variables too, to cite without retyping),
  weigh each section by its role, and show doubt and disagreement rather than smoothing them over.
context: One long document or a set of them, whose headings tell what each part is for.
notes:
  evidence:
    purpose: "The evidence ledger: a passage, and why it matters."
    fields:
      ref: ref
      quote: quote
      why: text
  claim:
    purpose: The claim map.
    fields:
      claim: text
      evidence: evidence
      counter_evidence: evidence?
      status: supported | disputed | unsupported
  contradiction:
    purpose: The contradiction log.
    fields:
      topic: text
      one_side: evidence
      other_side: evidence
      resolution: text?
answer:
  shape: >-
    Markdown with refs in the text, in the one form that suits the question: a cited summary, a contradiction report,
    a timeline, or a memo that leads with its conclusion.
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
    job: Learn each section's role from the outline, and extract the passages that state what is in question.
    save: {evidence: 1}
    ends: you know which claims to test and where their evidence would be.
    max_turns: 4
  - name: focus
    job: Test each claim against the rest of the text, and log every contradiction that you meet.
    save: {claim: 1}
    ends: each claim has a status, and you have searched for evidence against it.
    max_turns: 8
  - name: synthesis
    job: Submit the answer from the ledger, the claim map and the contradiction log.
    scope: noted
    max_turns: 3
  - name: verification
    job: Re-read what the checker disputes, mend the claim or its citation, and submit again.
    max_turns: 3
