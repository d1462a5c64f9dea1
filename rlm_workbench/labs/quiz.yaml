- situation: A colleague is about to load a 400-page maintenance manual and its firmware repository. How should they cut them first?
  choices:
    - text: Into windows of 1,000 characters, so that all chunks are alike
      why: Equal sizes suit the machine, but the cuts fall inside steps and functions. A warning ends up apart from the step that it guards.
    - text: Along the sections, files and functions that they already have
      right: true
      why: The authors have already grouped what belongs together, and named it. Such chunks can be understood alone, and their titles make a map.
    - text: Into single sentences, so that each hit is precise
      why: A sentence such as "Never do this while it is running" means nothing without its neighbours.
    - text: Into three or four very large parts, so that nothing is split
      why: Then every close reading drags in a hundred pages that do not matter, and a ref points nowhere in particular.
- situation: You have a two-page letter from a supplier, and want the delivery date that it promises, with the sentence that says so. What do you use?
  choices:
    - text: An RLM with scan, focus and verification passes
      why: It would find the date, after several requests. There is nothing here to narrow down or to carry between passes.
    - text: RAG over the letter's paragraphs
      why: Retrieval can only take text away, and the whole letter fits with ease. You would add a way to miss and gain nothing.
    - text: A summary first, and then a question about the summary
      why: The summary may drop the very sentence that you want to quote.
    - text: A plain prompt that holds the whole letter
      right: true
      why: It fits, it has one answer, and it needs no state. Ask for the quote, and check it.
- situation: On Monday a team's run answered after one search. On Tuesday the same run read until its budget was gone. What do they change first?
  choices:
    - text: They state the allowed actions, the notes to keep and the stop condition
      right: true
      why: Stopping short and never stopping have one cause, which is that nothing says when the work is done. Settle that before tuning anything else.
    - text: They move to a stronger model
      why: A stronger model must still guess what counts as finished, and it costs more on the days when it guesses long.
    - text: They add "be thorough, but efficient" to the prompt
      why: Both runs could claim to have obeyed. Nobody can check an adjective.
    - text: They double the budget
      why: Monday's run stays as hasty, and Tuesday's wanders twice as far.
- situation: Agents answer customers from 60,000 well-titled articles. One article nearly always holds the whole answer. What do you build?
  choices:
    - text: An RLM, because the library is far larger than any window
      why: Size alone does not call for one. With nothing to connect, its loop would only be a slow way to search.
    - text: A plain prompt with as many articles as fit
      why: Most of the library would be left out, and which part would have nothing to do with the question.
    - text: RAG, which fetches the best few articles and answers from them
      right: true
      why: Finding the passage is the whole difficulty, and good titles make that easy for a search. One request then answers.
    - text: A wave of sub-calls that asks every article whether it is relevant
      why: That pays to read the library once for each question, where an index would do it for nothing.
- situation: A scan pass has been through 90 files, and its history is about to be folded away. What should it hand to the next pass?
  choices:
    - text: Its best guess at the answer
      why: The later passes would set out to confirm a guess that was made before anything was read closely.
    - text: Brief evidence with refs, and why each place matters
      right: true
      why: The ref lets the next pass go back to the source, and the reason tells it what to look for there. Both are short enough to carry.
    - text: A fluent summary of the whole codebase
      why: It reads well and leads nowhere. With no refs, the next pass must find everything again.
    - text: The full text of each file that matched
      why: That brings back the long prompt which the passes were meant to avoid.
- situation: A reviewer asks why your design needs an RLM, when a single request would be simpler. Which reply justifies it?
  choices:
    - text: The input has more than 100,000 tokens
      why: One fact in a large input is a job for a search. And a small input can need an RLM, if every part must be set against every other.
    - text: The answer must have citations
      why: A plain prompt and RAG can cite too, and their quotes can be checked in the same way.
    - text: More model calls make an answer more reliable
      why: Calls that repeat the same job add cost and little else. Each must look at something new, or test something old.
    - text: Many parts must be inspected on purpose, and findings kept from one to the next
      right: true
      why: Choosing the next look by what the last one found, and keeping state in between, is what a single request cannot do.
