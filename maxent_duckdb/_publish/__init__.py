"""Getting the macros and a model to dashboards."""
