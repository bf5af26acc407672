{# A path, or a ref(), as the SQL string that the maxent macros take. #}
{% macro quoted(name) -%}
  {#- Under --empty a ref() prints as a subquery, but render() always gives the table's name. -#}
  '{{ (name if name is string else name.render()) | replace("'", "''") }}'
{%- endmacro %}
