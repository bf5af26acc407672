"""The macro with which `predict` and `score` label rows."""

from typing import Any


def prediction_macro(multi_label: bool, min_probability: Any) -> tuple[str, dict[str, Any]]:
    """Its name and options. A floor that the user sets holds for the best label too."""
    options = {"min_probability": min_probability}
    if not multi_label:
        return "maxent_predict", options
    return "maxent_predict_labels", options | {"min_labels": 0 if min_probability else None}
