"""Batch scoring: a folder of Parquet files in, its mirror image with predictions out.

survey and planning decide what to do; reading, pieces and writing stream the rows through.
"""

from .run import score_archive

__all__ = ["score_archive"]
