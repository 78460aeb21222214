"""Brent's bounded search (Algorithms for Minimization without Derivatives, 1973, chapter 5)."""

import math
from typing import Any

from modelling.compiling import inlined

TOLERANCE = 1e-4
_GOLDEN = (3 - math.sqrt(5)) / 2
_ROOT_EPSILON = math.sqrt(2.2e-16)


def bounded_search(cost: Any) -> Any:
    """Compile `search(problem, longest)`: where `cost(problem, x)` is least on [0, longest].

    The search returns that place and its cost.
    """

    def search(problem: Any, longest: float) -> tuple[float, float]:
        low, high = 0.0, longest
        best = second = third = probe = _GOLDEN * longest
        best_cost = second_cost = third_cost = 0.0
        move = earlier_move = 0.0
        for tried in range(500):
            probe_cost = cost(problem, probe)  # called in one place, so inlined once
            if tried == 0:
                best_cost = second_cost = third_cost = probe_cost
            elif probe_cost <= best_cost:
                low, high = (best, high) if probe >= best else (low, best)
                third, second, best = second, best, probe
                third_cost, second_cost, best_cost = second_cost, best_cost, probe_cost
            else:
                low, high = (probe, high) if probe < best else (low, probe)
                if probe_cost <= second_cost or second == best:
                    third, third_cost, second, second_cost = second, second_cost, probe, probe_cost
                elif probe_cost <= third_cost or third in (best, second):
                    third, third_cost = probe, probe_cost

            middle = (low + high) / 2
            least_move = _ROOT_EPSILON * best + TOLERANCE / 3
            if abs(best - middle) <= 2 * least_move - (high - low) / 2:
                break

            # The parabola through the three best points has its vertex at best + p / q.
            r = (best - second) * (best_cost - third_cost)
            q = (best - third) * (best_cost - second_cost)
            p = (best - third) * q - (best - second) * r
            q = 2 * (q - r)
            p, q = (-p, q) if q > 0 else (p, -q)
            converging = abs(earlier_move) > least_move and abs(p) < abs(q * earlier_move / 2)
            if converging and q * (low - best) < p < q * (high - best):
                earlier_move, move = move, p / q
                if min(best + move - low, high - best - move) < 2 * least_move:
                    move = least_move if middle >= best else -least_move
            else:
                earlier_move = low - best if best >= middle else high - best
                move = _GOLDEN * earlier_move
            probe = best + (max(move, least_move) if move >= 0 else min(move, -least_move))
        return best, best_cost

    return inlined(search)
