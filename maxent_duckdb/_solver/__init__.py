"""Iterative maximum entropy. Start reading at `fitting.py`.

`reading.py`, `matrices.py` and `model_table.py` speak to SQL; the rest work on arrays.
Shapes are named by n documents, F features and K labels.
"""
