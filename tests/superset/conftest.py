import os

# It installs Superset, which takes minutes. A skip would fail under MAXENT_FULL_TESTS.
collect_ignore = [] if os.environ.get("MAXENT_SUPERSET") else ["test_in_browser.py"]
