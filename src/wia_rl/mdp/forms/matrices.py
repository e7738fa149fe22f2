"""Models from transition matrices, dense or sparse."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp.forms.alignment import Alignment
from wia_rl.mdp.forms.assembly import assemble, holds_sparse, unboxed
from wia_rl.mdp.forms.columns import tidied
from wia_rl.mdp.forms.frames import is_labelled
from wia_rl.mdp.forms.legal_actions import spread_pairs
from wia_rl.mdp.forms.nested import is_nested

_FORMS = "SxAxS, AxSxS, (S*A)xS, or a list or a dict of one SxS matrix an action"
_PAIRS = "If it has a row for each allowed pair, as in QuantEcon, pass pairs=(s_indices, a_indices)"
_SSA = 'layout="ssa" for [state, next state, action], as in R and MATLAB'


def from_matrices(
    transitions: Any, layout: str | None, listed: Any, normalize: bool, **settings: Any
) -> dict[str, Any]:
    """The fields of `MDP.from_matrices`."""
    if layout not in (None, "sas", "ass", "ssa"):
        raise ValueError(f'layout must be "sas", "ass" or "ssa", got {layout!r}')
    if is_nested(transitions):
        raise TypeError("this is a P that lists outcomes; read it with MDP.from_table(P)")
    if listed is not None:
        (transitions, settings), layout = spread_pairs(listed, transitions, settings), None
    elif is_labelled(transitions, 2) and "probability" in map(tidied, transitions.columns):
        raise TypeError("this table has a row for each outcome; read it with MDP.from_table(table)")
    alignment = Alignment(layout, settings, normalize)
    rows = _rows_by_pair(alignment.transitions(transitions), layout, "transitions")
    n_pairs, n_states = rows.shape
    if n_states == 0 or n_pairs % n_states:
        raise ValueError(f"transitions must be {_FORMS}; got the shape {rows.shape}. {_PAIRS}")
    shape = (n_states, n_pairs // n_states)
    pairs, next_states = rows.nonzero()

    def entries(matrix: Any) -> NDArray[Any]:
        return np.asarray(matrix[pairs, next_states]).ravel() if len(pairs) else np.zeros(0)

    def by_transition(table: Any, name: str) -> NDArray[Any]:
        amounts = table = unboxed(table)
        if holds_sparse(table) or np.ndim(table) > 1:
            amounts = _rows_by_pair(table, layout, name)
            if amounts.shape == rows.shape:
                return entries(amounts)
        raise ValueError(
            f"{name} must be by state ({n_states},), states x actions {shape}, or in the form of "
            f"transitions; got the shape {np.shape(amounts)}"
        )

    fields = assemble(
        shape, pairs, next_states, entries(rows), by_transition, **alignment.settings(shape)
    )
    # Rows list each state once and in order, unless labels are about to renumber them.
    if len(fields["next_states"]) == n_pairs * n_states and fields["state_labels"] is None:
        fields["is_dense"] = True
    return fields


def _rows_by_pair(table: Any, layout: str | None, name: str) -> Any:
    """Any accepted form as one matrix, dense or CSR, whose row s·A + a belongs to (s, a)."""
    by_action = isinstance(table, (list, tuple)) and all(
        isinstance(item, np.ndarray) for item in table
    )
    if layout == "ssa" and (by_action or holds_sparse(table)):
        raise ValueError(f'layout="ssa" is for one dense array with three axes, unlike {name}')
    if holds_sparse(table):
        return _sparse_rows(table, layout, name)
    try:
        array = np.asarray(table)
        array = array if array.dtype == np.float32 else array.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers in the form {_FORMS}") from error
    if array.ndim == 2:
        return array[_state_major(*array.shape)] if layout == "ass" else array
    if array.ndim != 3:
        raise ValueError(f"{name} must be {_FORMS}; got the shape {array.shape}")
    if layout == "ssa" and array.shape[0] == array.shape[1]:
        return array.swapaxes(1, 2).reshape(-1, len(array))
    fitting = [
        form for axis, form in enumerate(("sas", "ass")) if array.shape[axis] == len(array.T)
    ]
    if layout is None and len(fitting) == 2 and not by_action and array.size > 1:
        raise ValueError(
            f"{name} of the shape {array.shape} can be read in several ways: pass "
            'layout="sas" for [state, action, next state], layout="ass" for '
            f"[action, state, next state], or {_SSA}"
        )
    if not fitting or layout not in (None, *fitting):
        expected = _FORMS if layout is None else "x".join(layout.upper())
        advice = f". Pass {_SSA}" if array.shape[0] == array.shape[1] else ""
        raise ValueError(f"{name} must be {expected}; got the shape {array.shape}{advice}")
    if (layout or fitting[-1]) == "ass":
        array = array.swapaxes(0, 1)
    return array.reshape(array.shape[0] * array.shape[1], array.shape[2])


def _sparse_rows(table: Any, layout: str | None, name: str) -> Any:
    from scipy import sparse

    if sparse.issparse(table):
        rows = sparse.csr_matrix(table, copy=True)
    else:
        blocks = [sparse.csr_matrix(block) for block in table]
        layout = layout or "ass"
        size = blocks[0].shape[1]
        expected = (size if layout == "ass" else blocks[0].shape[0], size)
        for index, block in enumerate(blocks):
            if block.shape != expected:
                raise ValueError(f"{name}[{index}] must be {expected}, got {block.shape}")
        rows = sparse.vstack(blocks, format="csr")
    rows.sum_duplicates()
    return rows[_state_major(*rows.shape)] if layout == "ass" else rows


def _state_major(n_pairs: int, n_states: int) -> NDArray[np.intp]:
    """The order that takes rows stacked action by action to rows stacked state by state."""
    return np.argsort(np.arange(n_pairs) % n_states, kind="stable")
