-- Reading a row's vector. It joins the path in _maxent_from_cells.

-- NumPy prints a vector without commas. What is no list becomes an empty one, which is refused.
CREATE OR REPLACE MACRO _maxent_as_vector(item) AS
CASE
    WHEN typeof(item) = 'VARCHAR' AND item IS NOT null THEN coalesce(try_cast(
        regexp_replace(item::VARCHAR, '([\d.])\s+([-\d.])', '\1, \2', 'g') AS FLOAT[]
    ), [])
    WHEN item IS NOT null THEN coalesce(try_cast(item AS FLOAT[]), [])
END;

-- `size` is NULL in training, which compares the rows with each other.
CREATE OR REPLACE MACRO _maxent_checked_vector(numbers, name, size) AS
CASE
    WHEN numbers IS null THEN null
    WHEN numbers = [] THEN _maxent_fail(concat(
        'a vector in "', name, '" has 0 numbers, or is not spelt like [0.1, 0.2]; ',
        'correct it, or make it NULL.'
    ))
    WHEN len(numbers) != coalesce(size, _maxent_clip(len(numbers), 1, 16384))
        THEN _maxent_fail(concat(
            'a vector in "', name, '" has ', len(numbers), ' numbers, not ',
            coalesce(size::VARCHAR, '1 to 16,384'), '; give lists of one length from one encoder.'
        ))
    WHEN
        list_count(numbers) = len(numbers) AND list_max(numbers) <= 1e4
        AND list_min(numbers) >= -1e4
        THEN numbers
    ELSE _maxent_fail(concat(
        'a vector in "', name, '" holds NaN, NULL or a number beyond 10,000; ',
        'correct or scale it, or make the whole vector NULL.'
    ))
END;

-- Enough of a vector, dense or sparse, to tell it from others. Spelling it all would be slow.
CREATE OR REPLACE MACRO _maxent_vector_sketch(numbers) AS
list_transform(
    list_slice(
        list_filter(range(1, len(numbers) + 1), lambda _maxent_at: numbers[_maxent_at] != 0), 1, 16
    ),
    lambda _maxent_at: (_maxent_at, numbers[_maxent_at])
)::VARCHAR;
