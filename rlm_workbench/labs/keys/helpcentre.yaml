corpus: helpcentre
questions:
  - id: lost-gift-card
    question: I have lost a gift card that still had money on it. Can it be replaced, and what do you need from me?
    answer: >-
      Yes, if at least $5 is left. Give the card's number, or the receipt or order reference from its purchase. The card is
      frozen and the balance reissued free on a digital card within two business days.
    must_mention: ["$5", "two business days", "receipt"]
    evidence:
      - document: payments/lost-or-stolen-gift-card.md
        quote: issue the remaining balance on a new digital card within two business days
      - document: payments/lost-or-stolen-gift-card.md
        quote: we cannot replace a card with less than $5 left on it
  - id: conflicting-rules
    question: Which rules in the policy manual conflict with each other?
    answer: >-
      Four pairs. 3.2 and 7.4, on whether clearance goods can be returned. 4.1 and 8.3, on where a refund goes when a gift
      card paid for part. 4.4 and 11.2, on approval above $150 or above $100. 5.1 and 10.2, on 14 days or 48 hours to report
      breakage. Rules 5.3, 9.3, 10.3 and 12.1 are stated exceptions, not conflicts.
    must_mention: ["7.4", "8.3", "11.2", "10.2"]
    evidence:
      - document: policy-manual.md
        quote: The right to return is the same for full-price, sale and clearance goods.
      - document: policy-manual.md
        quote: they are not taken back unless faulty
      - document: policy-manual.md
        quote: Where an order was paid partly by gift card, each receives its share.
      - document: policy-manual.md
        quote: the whole of any money owed back is issued as store credit
      - document: policy-manual.md
        quote: An agent may issue a refund of up to $150 without anyone's approval.
      - document: policy-manual.md
        quote: No payment to a customer of more than $100
      - document: policy-manual.md
        quote: if this is reported within 14 days of delivery
      - document: policy-manual.md
        quote: more than 48 hours after receiving the parcel
