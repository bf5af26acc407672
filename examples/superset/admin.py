"""Give Superset's user `admin` the password on standard input, and create that user if need be."""

import sys

from superset import security_manager
from superset.app import create_app

if __name__ == "__main__":
    password = sys.stdin.read().strip()
    with create_app().app_context():
        if admin := security_manager.find_user("admin"):
            security_manager.reset_password(admin.id, password)
        else:
            role = security_manager.find_role("Admin")
            if not security_manager.add_user(
                "admin", "Local", "Admin", "admin@localhost", role, password
            ):
                sys.exit("Superset did not create the user admin.")
