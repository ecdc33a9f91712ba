"""How a segment emits one variable: an estimate and a marginal likelihood, from counts."""
