"""Run the same SQL on pieces of the rows, here or on the workers of a Dask cluster."""
