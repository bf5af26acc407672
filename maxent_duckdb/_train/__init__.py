"""Training: the options, the closed form in SQL, counting in pieces, and the solver."""
