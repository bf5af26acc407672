"""Superset for one person on one machine. It reports nothing and fetches nothing."""

import logging
import os
from pathlib import Path

SECRET_KEY = Path(os.environ["SUPERSET_HOME"], "secret").read_text().strip()
# Superset takes DuckDB for unsafe, because SQL can read the server's files.
PREVENT_UNSAFE_DB_CONNECTIONS = False
# The datasets read the dashboard's filters, since a macro must get its rows already filtered.
FEATURE_FLAGS = {"ENABLE_TEMPLATE_PROCESSING": True}
# A query in SQL Lab may train a model.
SQLLAB_TIMEOUT = 300
# The browser may load from this server alone, which also blocks the Scarf telemetry pixel.
TALISMAN_CONFIG = {
    "content_security_policy": {
        "default-src": ["'self'", "'unsafe-inline'", "'unsafe-eval'", "data:", "blob:"]
    },
    "force_https": False,
    "session_cookie_secure": False,
}
# Otherwise every request, and warnings about Superset itself, bury what start.sh prints.
LOG_LEVEL = logging.ERROR
logging.getLogger("werkzeug").setLevel(logging.ERROR)
