"""Readers of the forms in which users have a model. Each returns the fields of an `MDP`.

They begin in `search` (a function), `outcome_table`, `matrices` and `system_equation`.
"""
