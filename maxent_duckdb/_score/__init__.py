"""Scoring: rows from Python, and archives of Parquet files."""
