support:
  target: local
  outputs:
    local:
      type: duckdb
      path: support.duckdb
      config_options:
        # A new file gets a format that BI tools with an older DuckDB can open.
        storage_compatibility_version: v1.4.0
