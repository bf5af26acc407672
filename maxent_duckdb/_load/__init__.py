"""Corpora as people have them, as DuckDB tables. One format a module."""

from .corpus import load_corpus

__all__ = ["load_corpus"]
