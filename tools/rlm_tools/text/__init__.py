"""Finding and reading text: grep, search and outline."""
