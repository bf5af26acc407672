"""Scoring from Python: opening a model, generating its SQL, and deploying that."""
