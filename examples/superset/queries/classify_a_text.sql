-- Change the text. The subject, the page and the amount may be NULL.
WITH ticket AS (
    SELECT 'My order' AS subject, 'I was charged twice' AS body, 'home' AS page, 9.99 AS amount
)

SELECT body, maxent_classify('model', ticket) AS team FROM ticket
