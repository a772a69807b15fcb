id: mill
title: Mill
question: How many sacks were ground?
expected_answer: 430
