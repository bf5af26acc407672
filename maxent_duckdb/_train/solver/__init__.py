"""Iterative maximum entropy. Start reading at `fitting.py`.

`reading.py` and `model_table.py` speak to SQL; in the rest, arrays go in and arrays come out.
Shapes are named by n documents, F features and K labels.
"""
