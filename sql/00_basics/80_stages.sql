-- Planning only what a call asks for. A call's arguments are constants, so query() can leave a step
-- out before DuckDB sees it. A `plan` names what is asked for, as in 'streams tunes vector'.

CREATE OR REPLACE MACRO _maxent_asks(plan, wanted) AS
list_contains(string_split(plan, ' '), wanted);

CREATE OR REPLACE MACRO _maxent_call(macro_name, arguments) AS
concat('FROM ', macro_name, '(', list_aggregate(
    list_transform(arguments, lambda _maxent_argument: _maxent_literal(_maxent_argument)),
    'string_agg', ', '
), ')');

CREATE OR REPLACE MACRO _maxent_call_for(plan, wanted, macro_name, arguments) AS
CASE WHEN _maxent_asks(plan, wanted) THEN _maxent_call(macro_name, arguments) END;

-- A query for the rows of the table and of those `calls` that are not NULL.
CREATE OR REPLACE MACRO _maxent_added_to(row_table, calls) AS
list_aggregate(
    list_prepend(_maxent_call('query_table', [row_table]), calls), 'string_agg',
    ' UNION ALL BY NAME '
);

-- A query for the macro's rows if the plan asks for them, and otherwise for its first table.
CREATE OR REPLACE MACRO _maxent_changed_for(plan, wanted, macro_name, arguments) AS
coalesce(
    _maxent_call_for(plan, wanted, macro_name, arguments),
    _maxent_call('query_table', arguments[:1])
);

-- A stage makes the table `_maxent_<name>` by calling a macro on earlier ones, or on the 'plan',
-- which may also rule it out. Its `kind` is 'table', or 'view' if each reader works it out again,
-- or for the planner's sake 'row' if it has one, or 'large' if joins should stream it.
CREATE OR REPLACE MACRO _maxent_stage(
    name, macro_name, inputs, only_for := null, not_for := null, kind := 'table'
) AS {
    'name': name, 'macro': macro_name, 'inputs': inputs, 'only_for': only_for::VARCHAR,
    'not_for': not_for::VARCHAR, 'kind': kind
};

-- The stages that the plan asks for, each with its `name`, `query` and `kind`.
CREATE OR REPLACE MACRO _maxent_planned(stages, plan) AS
list_transform(
    list_filter(
        stages,
        lambda _maxent_one: _maxent_asks(plan, _maxent_one['only_for']) IS NOT false
        AND _maxent_asks(plan, _maxent_one['not_for']) IS NOT true
    ),
    lambda _maxent_one: {
        'name': '_maxent_' || _maxent_one['name'],
        'query': _maxent_call(_maxent_one['macro'], list_transform(
            _maxent_one['inputs'],
            lambda _maxent_input: _maxent_if(
                _maxent_input = 'plan', plan, '_maxent_' || _maxent_input
            )
        )),
        'kind': _maxent_one['kind']
    }
);

CREATE OR REPLACE MACRO _maxent_as_cte(stage) AS
printf(CASE stage['kind']
    WHEN 'table' THEN '%1$s AS MATERIALIZED (%2$s)'
    WHEN 'row' THEN '%1$s AS MATERIALIZED (%2$s LIMIT 1)'
    WHEN 'view' THEN '%1$s AS NOT MATERIALIZED (%2$s)'
    ELSE '%1$s AS MATERIALIZED (WITH %1$s_rows AS (%2$s) FROM _maxent_streamed(''%1$s_rows''))'
END, stage['name'], stage['query']);

-- A query that runs the stages as CTEs, and gives the rows of the last.
CREATE OR REPLACE MACRO _maxent_staged(stages, plan) AS
list_transform(
    list_transform([plan], lambda _maxent_plan: _maxent_planned(stages, _maxent_plan)),
    lambda _maxent_all: concat('WITH ' || list_aggregate(
        list_transform(_maxent_all[:-2], lambda _maxent_one: _maxent_as_cte(_maxent_one)),
        'string_agg', ', '
    ), ' ', _maxent_all[-1]['query'])
)[1];

CREATE OR REPLACE MACRO _maxent_union(one_table, other_table) AS TABLE
FROM query_table(one_table)
UNION ALL BY NAME
FROM query_table(other_table);
