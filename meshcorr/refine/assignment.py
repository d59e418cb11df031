"""The best one-to-one matching when each row has a few candidate columns."""

import heapq

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.jit import jit
from meshcorr.core.points import UNMATCHED


@jit()
def assign(candidates: Ints, costs: Floats, skip_cost: float, column_count: int) -> Ints:
    """(rows,) the matching of least total cost, where leaving a row UNMATCHED costs `skip_cost`.

    `candidates` and `costs` are (rows, C); an infinite cost marks padding. Rows join one at a time along shortest
    augmenting paths. A row's way out keeps those paths short, where a solver that must match every row searches the
    whole graph for each one that has no good partner.
    """
    row_count = len(candidates)
    # Column `column_count + row` is that row's way out.
    prices = np.zeros(column_count + row_count)
    owners = np.full(len(prices), UNMATCHED)
    chosen, chosen_costs = np.full(row_count, UNMATCHED), np.zeros(row_count)
    lengths = np.full(len(prices), np.inf)
    via_row, via_cost = np.zeros(len(prices), np.int64), np.zeros(len(prices))
    settled = np.zeros(len(prices), np.bool_)

    for new_row in range(row_count):
        queue, touched = [(0.0, 0)][:0], [0][:0]
        row, offset, shortest, end = new_row, 0.0, np.inf, UNMATCHED
        while row != UNMATCHED:
            for slot in range(candidates.shape[1] + 1):
                is_way_out = slot == candidates.shape[1]
                column = column_count + row if is_way_out else candidates[row, slot]
                cost = skip_cost if is_way_out else np.float64(costs[row, slot])
                length = offset + cost + prices[column]
                if length < shortest and length < lengths[column] and not settled[column]:
                    touched.append(column)
                    lengths[column], via_row[column], via_cost[column] = length, row, cost
                    if owners[column] == UNMATCHED:
                        shortest, end = length, column
                    else:
                        heapq.heappush(queue, (length, column))
            row = UNMATCHED
            while queue and queue[0][0] < shortest and row == UNMATCHED:
                length, column = heapq.heappop(queue)
                if not settled[column]:
                    settled[column], row = True, owners[column]
                    offset = length - chosen_costs[row] - prices[column]

        for column in touched:
            if settled[column]:
                prices[column] += shortest - lengths[column]
            lengths[column], settled[column] = np.inf, False
        while end != UNMATCHED:
            row = via_row[end]
            owners[end], chosen_costs[row] = row, via_cost[end]
            chosen[row], end = end, chosen[row]

    for row in range(row_count):
        if chosen[row] >= column_count:
            chosen[row] = UNMATCHED
    return chosen


@jit()
def largest_in_rows(starts: Ints, columns: Ints, values: Floats, count: int) -> tuple[Ints, Floats]:
    """(rows, count) columns and values of a CSR matrix's largest positive entries, largest first, padded with 0."""
    best_columns = np.zeros((len(starts) - 1, count), np.int64)
    best_values = np.zeros((len(starts) - 1, count), np.float32)
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            value, slot = values[entry], count - 1
            if value > best_values[row, slot]:
                while slot > 0 and value > best_values[row, slot - 1]:
                    best_columns[row, slot] = best_columns[row, slot - 1]
                    best_values[row, slot] = best_values[row, slot - 1]
                    slot -= 1
                best_columns[row, slot], best_values[row, slot] = columns[entry], value
    return best_columns, best_values
