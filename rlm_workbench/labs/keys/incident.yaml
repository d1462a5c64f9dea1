corpus: incident
questions:
  - id: recommendations
    question: Are the recommendations at the front of this incident review borne out by the rest of it?
    answer: >-
      Three of seven are. R3 (staged settings) is: the unreviewed CFG-2291 caused the outage. R4 (repeated charges)
      is, and is more than a precaution: thousands of orders were charged more than once, and the fix reported complete
      failed its audit. R5 (test alerts) is: the alert went to an empty rota. R1 (second processor) is not: the processor
      was within its terms and as slow as in other sales. R2 (200 connections) is not: in replays it only delayed the
      failure. R6 (automatic failover) is not: failover did not restore service. R7 (retraining) is not: the engineer
      followed runbook RB-07, which was out of date.
    must_mention: ["R1", "R2", "R6", "R7", "CFG-2291", "RB-07"]
    evidence:
      - document: review.pdf
        quote: Responses were as slow on the opening mornings of the previous three sales
      - document: review.pdf
        quote: Failures began six minutes later than on the day and were then nearly total.
      - document: review.pdf
        quote: Settings reach every production host within two minutes, need no second approver, skip staging
      - document: review.pdf
        quote: the file holds two or three settled payments where the ledger holds one
      - document: review.pdf
        quote: the paging system treats delivery to an empty rota as success
      - document: review.pdf
        quote: The pool refilled within two minutes of each switch.
      - document: review.pdf
        quote: Every action between 10:14 and 10:18 matches RB-07
  - id: contradictions
    question: Where does this incident review contradict itself?
    answer: >-
      The summary's 71 minutes, ended by failover at 10:58, against 107 minutes, ended at 11:34 after a revert. Its
      engineer alerted within four minutes, against a telephone call after 23. Its degraded processor and overloaded
      database, against a usual sale morning and an idle database. Its "no customer was charged more than once", against
      Appendix F. Its departure from procedure, against section 6.2. Action A5 is "Complete" but failed its audit. The
      storefront engineer recalls a staging run that the change register says did not happen.
    must_mention: ["71", "11:34", "more than once", "four minutes", "A5"]
    evidence:
      - document: review.pdf
        quote: The disruption began at 09:47 and lasted 71 minutes.
      - document: review.pdf
        quote: our service recovered at 11:34
      - document: review.pdf
        quote: the on-call engineer was alerted within four minutes
      - document: review.pdf
        quote: did so by telephone, twenty-three minutes after it began
      - document: review.pdf
        quote: no customer was charged more than once
      - document: review.pdf
        quote: These were completed payments, not pending authorizations
      - document: review.pdf
        quote: With a slow simulated processor, one order produced three charges.
      - document: review.pdf
        quote: I am fairly sure that I ran it on staging first.
      - document: review.pdf
        quote: "from 8 to 2. Made by the storefront team. Second approver: none. Staging: not run."
  - id: outage
    also_needs: payments
    question: >-
      Reconstruct the March 11 checkout outage from the review, runbooks, logs and code. What started it, what made it
      worse, what ended it, and could it happen again?
    answer: >-
      CFG-2291 cut the HTTP timeout from 8 to 2 seconds for address lookups, but the processor client shares it. From
      09:41 ordinary sale-day responses timed out and were retried. capture() holds a ledger connection during the call,
      so workers starved checkout of the shared 40 from 09:47. The alert reached nobody. The outdated RB-07 had workers
      scaled to 12, which made failure almost total, and a failover did not help. The revert at 11:26 ended it by 11:34.
      Each try has its own idempotency key, so customers were charged repeatedly. The shared timeout, the held connection
      and the key are all still in the code.
    must_mention: ["CFG-2291", "timeout", "connection", "RB-07", "key"]
    evidence:
      - document: review.pdf
        quote: http.timeout_seconds from 8 to 2
      - document: runbooks/rb-07-capture-backlog.md
        quote: Workers have their own database connections, so this has no effect on the website.
      - document: runbooks/rb-04-ledger-connections.md
        quote: Since October 2024 the gateway and the workers draw on the same forty connections.
      - document: logs/platform.log
        quote: route=checkout-primary recipients=0 result=ok
      - corpus: payments
        document: services/billing/capture.py
        quote: "with app.pool.connection(): charge = client.charge(app, order, payload.build(app, order))"
      - corpus: payments
        document: services/processor/client.py
        quote: key=f"{order.id}-{attempt}"
