id: ferry-withdrawal
title: Why the ferry was out of service
question: Why was the ferry Petrel taken out of service, what did the repair cost, and when did she sail again?
success_criteria:
  - Names the cracked rudder stock as the cause, not the engine.
  - Gives the final cost of 48,200 pounds, not the estimate of 31,000.
  - Gives 19 April as the day of return, not the planned 2 April.
evaluation_questions:
  - Does each of the three facts cite the document that settles it?
  - Is anything taken from the cafe notice, which has no bearing on the question?
relevant_sources:
  - survey.md
  - invoice.md
  - harbour-log.md
