"""Models of the Quantitative Verification Benchmark Set, which we did not choose.

The folder holds that set's `dtmc/NAME/` and `mdp/NAME/`, or some of them, each with its `index.json` and JANI files.
Storm builds each model. We get its rows with the targets made final, and only the solving is timed, on both sides.
Each question is asked exactly, and then to six digits, for which Storm runs in its sound mode at its default of 10^-6.
"""

import gc
import json
import statistics
import time
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import sympy

from gameprob import Chain, Game
from harness import Run, heading, in_fresh_process

FEWEST_STATES, MOST_STATES = 10_000, 160_000
RUNS, DIGITS = 3, 6


class Question(NamedTuple):
    path: Path
    constants: str
    name: str


class Model(NamedTuple):
    """`rows[state]` has a list of (next state, chance, reward) for each move, and none if the state is final."""

    start: int
    rows: list[list[list[tuple[int, Fraction, Any]]]]
    paid: set[int]  # the final states that pay 1
    has_choices: bool
    minimize: bool


def questions(folder):
    """Those whose answer is an exact number, on instances of the right size, or on a model's only one."""
    for index in sorted(Path(folder).glob("*/*/index.json")):
        described = json.loads(index.read_text(encoding="utf-8-sig"))
        kinds = {question["name"]: question["type"] for question in described["properties"]}
        files = [file for file in described["files"] if (index.parent / file["file"]).exists()]
        instances = [(file, x) for file in files for x in file.get("open-parameter-values", ())]
        for file, instance in instances if described["type"] in ("dtmc", "mdp") else ():
            states = next((count["number"] for count in instance.get("states", ())), 0)
            constants = ",".join(f"{x['name']}={json.dumps(x['value'])}" for x in instance.get("values", ()))
            is_sized = isinstance(states, int) and FEWEST_STATES * (len(instances) > 1) < states <= MOST_STATES
            for result in instance.get("results", ()):
                is_number = type(result["value"]) in (int, float) or "num" in str(result["value"])
                if is_sized and is_number and kinds[result["property"]] in ("prob-reach", "exp-reward", "exp-steps"):
                    yield Question(index.parent / file["file"], constants, result["property"])


def build(question, is_exact=True):
    import stormpy

    program, queries = stormpy.parse_jani_model(str(question.path))
    queries = [query for query in queries if query.get_name() == question.name]
    if question.constants:
        program, queries = stormpy.instantiate_constants(program, question.constants, queries)
    builder = stormpy.build_model[stormpy.Rational] if is_exact else stormpy.build_model
    return builder(program, queries), queries[0]


def storm_solves(model, query, is_exact):
    import stormpy

    environment = stormpy.environments.exact() if is_exact else stormpy.environments.sound()
    gc.collect()
    start = time.perf_counter()
    result = stormpy.model_checking(model, query, only_initial_states=True, environment=environment)
    seconds = time.perf_counter() - start
    return Run(seconds, 0, max(sympy.Rational(str(result.get_value(state))) for state in model.initial_states))


def rows_of(model, query):
    import stormpy

    def states_where(condition):
        return set(stormpy.model_checking(model, condition).get_truth_values_vector())

    formula, number = query.get_raw_formula(), cache(Fraction)
    path, count = formula.subformula, model.nr_states
    is_until = hasattr(path, "right_subformula")
    targets = states_where(path.right_subformula if is_until else path.subformula)
    going = (states_where(path.left_subformula) if is_until else set(range(count))) - targets
    matrix = model.transition_matrix
    if formula.is_reward_operator_formula:
        rewards = model.reward_models[
            formula.reward_name if formula.has_reward_model_name() else next(iter(model.reward_models))
        ]
        by_state = rewards.state_rewards if rewards.has_state_rewards else None
        by_move = rewards.state_action_rewards if rewards.has_state_action_rewards else None
    rows = []
    for state in range(count):
        rows.append([])
        for move in range(matrix.get_row_group_start(state), matrix.get_row_group_end(state)) if state in going else ():
            earned = 0
            if formula.is_reward_operator_formula:
                earned = (number(str(by_state[state])) if by_state else 0) + (
                    number(str(by_move[move])) if by_move else 0
                )
            rows[-1].append([(edge.column, number(str(edge.get_value())), earned) for edge in matrix.get_row(move)])
    minimize = formula.has_optimality_type and "min" in formula.optimality_type.name.lower()
    paid = set() if formula.is_reward_operator_formula else targets
    if len(model.initial_states) > 1:  # the question is then about the greatest value
        rows.append([[(state, 1, 0)] for state in model.initial_states])
        return Model(count, rows, paid, True, False)
    return Model(model.initial_states[0], rows, paid, model.is_nondeterministic_model, minimize)


def we_solve(model, digits):
    if model.has_choices:
        explored = Game(model.start, lambda state: dict(enumerate(model.rows[state])), payoff=model.paid.__contains__)
    else:
        explored = Chain(model.start, lambda state: next(iter(model.rows[state]), []))
    assert explored.states
    gc.collect()
    start = time.perf_counter()
    if model.has_choices:
        answer = explored.solve(minimize=model.minimize, digits=digits).value
    else:
        is_paid = model.paid.__contains__
        answer = explored.prob(is_paid, digits=digits) if model.paid else explored.total().mean(digits=digits)
    return Run(time.perf_counter() - start, 0, answer)


def contest(question, digits):
    """The two take turns, and each solves a model that it has not solved before."""
    built, query = build(question)
    model, runs = rows_of(built, query), []
    while len(runs) < RUNS and sum(ours.seconds + theirs.seconds for ours, theirs in runs) < 8:
        runs.append((we_solve(model, digits), storm_solves(*build(question, not digits), not digits)))
    ours, theirs = (run.answer for run in runs[0])
    assert abs(ours - theirs) <= (abs(theirs) * 2 / 10**digits if digits else 0), question
    return built.nr_states, *(
        side[0]._replace(seconds=statistics.median(run.seconds for run in side)) for side in zip(*runs)
    )


def main(folder):
    heading("model", "question", "states", "exact", "Storm", "ratio", f"{DIGITS} digits", "Storm, sound", "ratio")
    ratios = {}
    for question in questions(folder):
        results = [in_fresh_process(contest, question, digits) for digits in (None, DIGITS)]
        ratios.setdefault(question.path.parent.name, []).append([a.seconds / b.seconds for _, a, b in results])
        name = f"{question.path.stem} {question.constants}".strip()
        cells = " | ".join(f"{ours} | {theirs} | {ours.seconds / theirs.seconds:.2g}" for _, ours, theirs in results)
        print(f"| {name} | {question.name} | {results[0][0]:,} | {cells} |", flush=True)
    heading("model", "questions", "exact: geometric mean", "worst", "digits: geometric mean", "worst")
    ratios["all"] = [pair for own in ratios.values() for pair in own]
    for name, own in ratios.items():
        cells = " | ".join(f"{statistics.geometric_mean(column):.2g} | {max(column):.2g}" for column in zip(*own))
        print(f"| {name} | {len(own)} | {cells} |")
    print("\nThe targets are a mean of 0.67 and a worst of 2 for exact answers, and a mean of 1 for digits.")
