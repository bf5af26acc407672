"""The dashboard's charts, row by row. Each reads one of the queries in datasets/."""

from typing import Any, NamedTuple

Settings = dict[str, Any]


class Chart(NamedTuple):
    title: str
    dataset: str
    width: int  # Out of 12.
    settings: Settings


def metric(label: str, sql: str) -> Settings:
    return {"expressionType": "SQL", "sqlExpression": sql, "label": label}


def number(sql: str, form: str, subtitle: str) -> Settings:
    return {
        "viz_type": "big_number_total",
        "metric": metric("Value", sql),
        "y_axis_format": form,
        "subtitle": subtitle,
        "header_font_size": 0.5,
        "subtitle_font_size": 0.2,
    }


def table(columns: list[str], order: list[str], **formats: str) -> Settings:
    """`order` names columns, each with a minus in front to descend."""
    return {
        "viz_type": "table",
        "query_mode": "raw",
        "all_columns": columns,
        "order_by_cols": [
            f'["{name.lstrip("-")}", {"false" if name[0] == "-" else "true"}]' for name in order
        ],
        "column_config": {name: {"d3NumberFormat": form} for name, form in formats.items()},
        "show_cell_bars": False,
        # Customers wrote these texts.
        "allow_render_html": False,
    }


TICKETS = Chart(
    "Tickets, newest first: click one",
    "routed",
    7,
    table(["ticket", "team", "predicted", "decision"], ["-id"])
    | {"include_search": True, "page_length": 0},
)
REASONS = Chart(
    "The reasons, strongest first (log-odds)",
    "reasons",
    5,
    table(["id", "evidence", "favours", "strength"], ["-id", "-strength"], id="d", strength=".2f")
    | {"page_length": 0},
)

# The height of each row, in units of 8 pixels, and its charts.
ROWS = [
    (
        19,
        [
            Chart(
                "Tickets",
                "routed",
                4,
                number("count(*)", ",d", "synthetic, and held back from training"),
            ),
            Chart(
                "Routed automatically",
                "routed",
                4,
                number("count(routed_label) / count(*)", ".1%", "the rest go to a person"),
            ),
            Chart(
                "Routed to the right team",
                "routed",
                4,
                number("avg((routed_label = team)::INTEGER)", ".1%", "of those routed"),
            ),
        ],
    ),
    (48, [TICKETS, REASONS]),
    (
        38,
        [
            Chart(
                "Have the tickets changed? (q under 0.05 is unlikely to be chance)",
                "drift",
                7,
                table(
                    ["period", "tickets", "known_share", "q_value", "verdict", "new_words"],
                    ["period"],
                    known_share=".0%",
                    q_value=".3f",
                ),
            ),
            Chart(
                "Each team's share, estimated without labels",
                "shares",
                5,
                {
                    "viz_type": "echarts_timeseries_bar",
                    "x_axis": "team",
                    "groupby": ["period"],
                    "metrics": [metric("Share", "max(share)")],
                    "y_axis_format": ".0%",
                    "show_value": True,
                    "show_legend": True,
                },
            ),
        ],
    ),
]
