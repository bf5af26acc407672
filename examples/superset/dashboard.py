"""Create Superset's read-only connection, the dashboard and the saved queries.

Superset's models can be imported only inside its application, hence the imports in functions.
"""

import json
from pathlib import Path
from typing import Any

from charts import ROWS, TICKETS, Chart, cross_filters, language_filter, layout, style
from superset import db, security_manager
from superset.app import create_app

HERE = Path(__file__).parent


def sql_files(folder: str) -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in sorted(HERE.glob(f"{folder}/*.sql"))}


def stored(row: Any) -> Any:
    db.session.add(row)
    db.session.flush()
    return row


def create_database() -> Any:
    from superset.models.core import Database

    uri = f"duckdb:///{Path('support.duckdb').resolve()}"
    read_only = json.dumps({"engine_params": {"connect_args": {"read_only": True}}})
    return stored(Database(database_name="Support", sqlalchemy_uri=uri, extra=read_only))


def create_charts(database: Any) -> dict[str, Any]:
    from superset.connectors.sqla.models import SqlaTable
    from superset.models.slice import Slice

    datasets = {}
    for name, sql in sql_files("datasets").items():
        datasets[name] = stored(SqlaTable(table_name=name, sql=sql, database=database))
        datasets[name].fetch_metadata()

    def create(chart: Chart) -> Any:
        source = datasets[chart.dataset].id
        return Slice(
            slice_name=chart.title,
            datasource_type="table",
            datasource_id=source,
            viz_type=chart.settings["viz_type"],
            params=json.dumps(chart.settings | {"datasource": f"{source}__table"}),
        )

    return {chart.title: stored(create(chart)) for _, row in ROWS for chart in row}


def create_dashboard(charts: dict[str, Any], user: Any) -> None:
    from superset.models.dashboard import Dashboard

    ids = {title: chart.id for title, chart in charts.items()}
    dashboard = Dashboard(dashboard_title="Ticket routing", slug="tickets", published=True)
    dashboard.slices, dashboard.owners = list(charts.values()), [user]
    dashboard.position_json = json.dumps(layout(ids))
    languages = language_filter(ids, charts[TICKETS.title].datasource_id)
    dashboard.json_metadata = json.dumps(cross_filters(ids) | languages)
    dashboard.css = style(ids)
    stored(dashboard)


def save_queries(database: Any, user: Any) -> None:
    from superset.models.sql_lab import SavedQuery

    # Superset lists only the queries that the user made.
    owner = {"user_id": user.id, "created_by_fk": user.id, "changed_by_fk": user.id}
    for name, sql in sql_files("queries").items():
        label = name.replace("_", " ").capitalize()
        stored(SavedQuery(label=label, sql=sql, db_id=database.id, **owner))


if __name__ == "__main__":
    with create_app().app_context():
        admin, support = security_manager.find_user("admin"), create_database()
        create_dashboard(create_charts(support), admin)
        save_queries(support, admin)
        db.session.commit()
