"""The HTML pages of `report` and `compare`.

Each has a module that gathers its numbers with the macros, one that lays them out, and a template.
A page is one file with no script, and loads nothing.
"""
