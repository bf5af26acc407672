-- Train on December too, and compare with the live model on tickets that neither has seen.
-- The connection is read-only, so this model lasts for one query.
WITH training AS (SELECT * FROM tickets WHERE split = 'train'),

unseen AS (SELECT * FROM tickets WHERE split = 'test'),

challenger AS MATERIALIZED (
    SELECT * FROM maxent_train(
        'training', text_column := 'body', label_column := 'team', feature_columns := ['page', 'amount']
    )
)

SELECT * FROM maxent_challenge('model', 'challenger', 'unseen', label_column := 'team')
