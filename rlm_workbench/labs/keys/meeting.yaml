corpus: meeting.txt
questions:
  - id: decisions
    question: What was finally decided in this meeting, and who owns each item?
    answer: >-
      The sale opens on November 25, with the email sent in waves; the send plan moved from Marketing to Product. The freeze
      starts on November 10 and covers settings (Engineering). Care hires 24 temporary agents, and Product adds the tracking
      link to texts by the end of October. Free delivery stays at $75: the cut to $50 was agreed and then reversed, and
      Finance circulates its rerun by Friday. A payments load test is agreed but has no owner. Gift wrap is deferred to
      September 23, with Warehouse getting two quotes.
    must_mention: ["75", "24", "load test", "send plan", "freeze"]
    evidence:
      - document: meeting.txt
        quote: The twenty-fifth, in waves.
      - document: meeting.txt
        quote: Freeze from the tenth, settings included, Engineering owns it.
      - document: meeting.txt
        quote: Twenty-four, and Care does the hiring.
      - document: meeting.txt
        quote: Then scratch what I said earlier. We leave that number where it is today.
      - document: meeting.txt
        quote: it's agreed, and I don't have a name for it
      - document: meeting.txt
        quote: That one I can take, it's a spreadsheet.
