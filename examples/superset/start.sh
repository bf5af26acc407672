#!/usr/bin/env bash
# Start Apache Superset on 127.0.0.1 with a dashboard over the sample tickets.
# Usage: start.sh [FOLDER [PORT]], with maxent-duckdb on the PATH. Everything goes into FOLDER.
# A later run does only what is missing, renews the stored routes, and never touches a published model.
set -euo pipefail
example=$(cd "$(dirname "$0")" && pwd)
folder=${1:-.tmp/superset}
port=${2:-8088}

fail() {
    echo "Error: $1" >&2
    exit 1
}

# step TITLE FUNCTION: dots while it runs, and the end of its output if it fails.
step() {
    local began=$SECONDS status
    printf '%s ' "$1"
    # The dots stop by themselves if this script is killed.
    (while sleep 3 >/dev/null 2>&1 && kill -0 $$ 2>/dev/null; do printf .; done) &
    local dots=$!
    # Inside an `if` or before `||`, a step would carry on past its first failure.
    set +e
    (set -e && "$2") >step.log 2>&1
    status=$?
    kill "$dots" && wait "$dots" 2>/dev/null
    set -e
    cat step.log >>setup.log
    if [ "$status" -ne 0 ]; then
        echo " failed"
        tail -n 20 step.log >&2
        fail "that step failed; its whole output is in $PWD/setup.log. Run this again to go on from there."
    fi
    echo " done in $((SECONDS - began)) s"
    sed -n '/^Failed: /p' step.log
    rm step.log
}

new_secret() { (umask 077 && python3 -c "import secrets; print(secrets.token_urlsafe(32))" >"$1"); }

install_superset() {
    python3 -m venv venv
    if command -v uv; then
        uv pip install --python venv/bin/python -r "$example/requirements.txt"
    else
        venv/bin/pip install -r "$example/requirements.txt"
    fi
    cp "$example/requirements.txt" installed
}

install_macros() { "$maxent" install support.duckdb; }

load_tickets() { venv/bin/python "$example/prepare.py" tickets; }

# December is left out, so that the dashboard has drift to show.
publish_first_model() {
    "$maxent" train support.duckdb --table tickets --text-column body --label-column team \
        --feature-columns page,amount --where "split = 'train' AND created_at < '2026-12-01'" \
        --min-precision 0.98 -o .first-model.parquet
    "$maxent" publish .first-model.parquet models
    rm .first-model.parquet
}

# The status 3 says that some files failed, and that the others were routed.
route_tickets() { "$maxent" score models inbox -o routes || [ $? -eq 3 ]; }

create_views() {
    "$maxent" install support.duckdb --models models
    venv/bin/python "$example/prepare.py" views
}

set_up_superset() {
    venv/bin/superset db upgrade
    venv/bin/superset init
}

# The file gets its name only once Superset has taken the password.
set_password() {
    new_secret .password
    venv/bin/python "$example/admin.py" <.password
    mv .password password
}

create_dashboard() {
    venv/bin/python "$example/dashboard.py"
    touch ready
}

maxent=$(command -v maxent-duckdb) || fail "maxent-duckdb is not on the PATH; activate its environment."
[[ $maxent = /* ]] || maxent=$PWD/$maxent
[[ $port =~ ^[1-9][0-9]{0,4}$ ]] && ((port < 65536)) || fail "the port is a number such as 8088, not '$port'."
python3 -c "import socket; socket.create_server(('127.0.0.1', $port))" 2>/dev/null ||
    fail "cannot listen on port $port; stop what is using it, or name another: start.sh FOLDER PORT."

mkdir -p -- "$folder"
cd -- "$folder"
export SUPERSET_HOME=$PWD SUPERSET_CONFIG_PATH=$example/superset_config.py
[ -s secret ] || new_secret secret

cmp -s "$example/requirements.txt" installed ||
    step "Installing Superset, which can take a few minutes" install_superset
step "Installing the macros" install_macros
[ -d routes ] || step "Loading the tickets" load_tickets
if compgen -G 'models/_live/*' >/dev/null; then
    echo "Keeping the model published in $PWD/models"
else
    step "Training and publishing the first model" publish_first_model
fi
step "Routing the tickets in the inbox" route_tickets
step "Connecting the database to the live model and the routes" create_views
[ -f ready ] || step "Setting up Superset" set_up_superset
[[ -f ready && -s password ]] || step "Setting a new password" set_password
[ -f ready ] || step "Creating the dashboard and the saved queries" create_dashboard

echo "The dashboard's folder is $PWD"
echo "Starting Superset, which takes a few seconds; Ctrl-C stops it."
echo "Open http://127.0.0.1:$port/superset/dashboard/tickets/ as admin; the password is in $PWD/password"
exec venv/bin/superset run --host 127.0.0.1 --port "$port" --with-threads
