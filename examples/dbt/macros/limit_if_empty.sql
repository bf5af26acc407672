{# Under --empty there are no rows to train on, and so no model. DuckDB then only checks the query. #}
{% macro limit_if_empty() -%}
  {{ "LIMIT 0" if flags.EMPTY }}
{%- endmacro %}
