name: support
profile: support

flags:
  send_anonymous_usage_stats: false

on-run-start:
  - "{{ install_maxent() }}"

vars:
  # In a project of your own: maxent-duckdb sql > maxent.sql, and name that file here.
  maxent_sql: ../../sql/**/*.sql
  tickets: ../../data/tickets.parquet
  min_accuracy: 0.7
  min_precision: 0.95
