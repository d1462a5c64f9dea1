corpus: contract.txt
questions:
  - id: early-exit
    question: >-
      We are the Customer. If we walk away from the whole agreement without cause, ending it during the third contract
      year, how much notice must we give and what percentage do we pay?
    answer: >-
      120 days' written notice, and an Unwind Amount of 22% of the Residual Commitment. Section 18.4 says 180 days and,
      between the second and third anniversaries of the Service Commencement Date, 35%. Amendment No. 2 shortens the
      notice by 60 days and lowers that share to 22%; Amendment No. 3 leaves this in force. The 90 days and 15% in the
      steering committee's minute were only proposed, and the terms in the Statements of Work cover one SOW each.
    must_mention: ["120", "22", "Residual Commitment"]
    evidence:
      - document: contract.txt
        quote: it gives Supplier not less than one hundred eighty (180) days' written notice
      - document: contract.txt
        quote: (ii) thirty-five percent (35%), where it falls on or after the second such anniversary but precedes the third
      - document: contract.txt
        quote: In paragraph (a) of Section 18.4, the period first mentioned is shortened by sixty (60) days.
      - document: contract.txt
        quote: the share in item (ii) becomes twenty-two percent (22%)
  - id: credit-cap
    question: What is the most we can get in service credits for one month, as the agreement stands today?
    answer: >-
      12% of that month's recurring Charges. Amendment No. 2 raised the cap to 15%, and Amendment No. 3 restored it.
    must_mention: ["12", "Amendment No. 3"]
    evidence:
      - document: contract.txt
        quote: Service Credits for a month shall not exceed twelve percent (12%)
      - document: contract.txt
        quote: Paragraph 2 of Amendment No. 2 ceases to have effect, and the wording that it replaced is restored.
