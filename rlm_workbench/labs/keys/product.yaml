corpus: product
questions:
  - id: planned-features
    question: Which features are still planned at the end of 2025, leaving out those that have shipped or been cancelled?
    answer: >-
      Eight: subscribe and save (second quarter of 2026), group gifting (January), weekly payouts for sellers (March), a
      thirty-minute window to edit an order (no date), dimension drawings (first quarter), search by material and pattern
      (first half), offline baskets (February) and a repair service (spring). Room preview, Brindlewick Plus and the barcode
      scanner were cancelled. The registry, single-item refunds, passkeys, delivery dates, dark mode, paying with points,
      bulk upload and label-free returns have shipped.
    must_mention: ["subscri", "group gift", "weekly", "edit", "dimension", "material", "offline", "repair"]
    evidence:
      - document: 2025-07-22-council-minutes.md
        quote: Moved to the second quarter of 2026.
      - document: 2025-11-04-release-notes.md
        quote: Chipping in together on a registry gift missed the freeze.
      - document: 2025-12-09-year-in-review.md
        quote: Paying our makers every week slipped
      - document: 2025-05-20-support-review.md
        quote: a thirty-minute window in which customers can edit an order themselves
      - document: 2025-07-22-council-minutes.md
        quote: Its second was also approved, for the first quarter of next year.
      - document: 2025-09-02-accessibility-audit.md
        quote: add search by material and pattern
      - document: 2025-10-14-mobile-update.md
        quote: The time is going to offline baskets
      - document: 2025-12-09-year-in-review.md
        quote: a repair service for cookware and lamps
