-- Change the text. The page and the amount may be NULL.
WITH ticket AS (SELECT 'I was charged twice' AS body, 'home' AS page, 9.99 AS amount)

SELECT body, maxent_classify('model', ticket) AS team FROM ticket
