"""Reading the store: rows as nodes, and the questions that are asked of them."""
