"""Training: the closed form in SQL, counting in pieces, calling the solver, and proving."""
