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
    table(["id", "ticket", "team", "predicted", "decision"], ["-id"], id="d")
    | {"include_search": True, "page_length": 0},
)
REASONS = Chart(
    "The reasons, strongest first (log-odds)",
    "reasons",
    5,
    table(["id", "evidence", "favours", "strength"], ["-strength"], id="d", strength=".2f")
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
                2,
                number("count(*)", ",d", "synthetic, and held back"),
            ),
            Chart(
                "Routed automatically",
                "routed",
                3,
                number("count(routed_label) / count(*)", ".1%", "the rest go to a person"),
            ),
            Chart(
                "Routed to the right team",
                "routed",
                3,
                number("avg((routed_label = team)::INTEGER)", ".1%", "of those routed"),
            ),
            Chart(
                "Live model",
                "live_model",
                4,
                table(["version", "fingerprint", "routes", "failed_files"], [], version="d"),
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
                    "sort_series_type": "name",
                    "sort_series_ascending": True,
                    "show_value": True,
                    "show_legend": True,
                },
            ),
        ],
    ),
]


def layout(ids: dict[str, int]) -> Settings:
    parts: Settings = {"DASHBOARD_VERSION_KEY": "v2"}

    def add(key: str, parents: list[str], **meta: Any) -> None:
        kind = key.replace("_", "-").partition("-")[0]
        parts[key] = {"id": key, "type": kind, "children": [], "parents": parents, "meta": meta}
        if parents:
            parts[parents[-1]]["children"].append(key)

    add("ROOT_ID", [])
    add("GRID_ID", ["ROOT_ID"])
    for number, (height, charts) in enumerate(ROWS):
        row = f"ROW-{number}"
        add(row, ["ROOT_ID", "GRID_ID"], background="BACKGROUND_TRANSPARENT")
        for chart in charts:
            size = {"chartId": ids[chart.title], "width": chart.width, "height": height}
            add(f"CHART-{ids[chart.title]}", ["ROOT_ID", "GRID_ID", row], **size)
    return parts


def cross_filters(ids: dict[str, int]) -> Settings:
    """A click on a ticket filters the reasons, and no click changes any other chart.

    A scope that started at the dashboard's root would also take in every chart that is added later.
    """
    tickets, reasons = ids[TICKETS.title], ids[REASONS.title]
    row = layout(ids)[f"CHART-{reasons}"]["parents"][-1]

    def reaching(source: int) -> Settings:
        rows, reached = ([row], [reasons]) if source == tickets else ([], [])
        scope = {"rootPath": rows, "excluded": [source]}
        return {"id": source, "crossFilters": {"scope": scope, "chartsInScope": reached}}

    return {
        "cross_filters_enabled": True,
        "filter_bar_orientation": "HORIZONTAL",
        "chart_configuration": {source: reaching(source) for source in ids.values()},
    }


def language_filter(ids: dict[str, int], dataset: int) -> Settings:
    """It offers the languages in this dataset, and reaches every chart that shows tickets."""
    apart = [ids[chart.title] for _, row in ROWS for chart in row if chart.dataset == "live_model"]
    select = {
        "id": "NATIVE_FILTER-language",
        "type": "NATIVE_FILTER",
        "name": "Language",
        "filterType": "filter_select",
        "targets": [{"datasetId": dataset, "column": {"name": "language"}}],
        "controlValues": {"multiSelect": True},
        "defaultDataMask": {"extraFormData": {}, "filterState": {}},
        "cascadeParentIds": [],
        "scope": {"rootPath": ["ROOT_ID"], "excluded": apart},
        "chartsInScope": [number for number in ids.values() if number not in apart],
    }
    return {"native_filter_configuration": [select]}


def style(ids: dict[str, int]) -> str:
    """Superset filters by the clicked cell's value, so the id's cell covers its whole row."""
    row = f".dashboard-chart-id-{ids[TICKETS.title]} tbody tr"
    return f"""
{row} {{ position: relative; }}
{row} td {{ position: static !important; }}
{row} td:first-child::after {{ content: ""; position: absolute; inset: 0; }}
"""
