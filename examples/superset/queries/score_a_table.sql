-- Name any table or view that has the model's columns. The least certain rows come first.
SELECT id, body, predicted_label, probability
FROM maxent_predict('model', 'held_back')
ORDER BY probability, id
