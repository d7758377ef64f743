"""Games that several tests and the benchmarks share, written as a user would write them."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import permutations, product
from math import prod

import sympy

from gameprob import Chain, Game, uniform

WEDGES = (1, 2, 3, 4, -2, -2, -99)
SIXTH, SEVENTH = Fraction(1, 6), Fraction(1, 7)


def residue(fraction):
    """A short check of a long fraction."""
    prime = 2**61 - 1
    return fraction.p * pow(fraction.q, -1, prime) % prime


def table_chain(rows, start=0):
    """The chain in which `rows[state]` holds the chances. A state without a row is final."""
    return Chain(start, lambda state: rows.get(state, {}))


def coin(chance="1/2"):
    """Flip until heads."""
    return Chain.from_matrix([[1 - Fraction(chance), chance], [0, 1]])


def ruin(start, goal, p=Fraction(1, 2)):
    return Chain(start, lambda n: {n + 1: p, n - 1: 1 - p} if 0 < n < goal else {})


def gamblers(coins):
    def step(held):
        a, b, c = held
        passes = ((1, -1, 0), (1, 0, -1), (-1, 1, 0), (0, 1, -1), (-1, 0, 1), (0, -1, 1))
        return {} if 0 in held else {(a + i, b + j, c + k): SIXTH for i, j, k in passes}

    return Chain(coins, step)


def cherryo_product(players):
    return Chain(*cherryo_product_step(players))


def cherryo_product_step(players):
    """Cherry-O as one plain chain. A state is (the mover, the buckets)."""

    def step(state):
        mover, buckets = state
        if 10 in buckets:
            return {}
        spun = [min(10, max(0, buckets[mover] + wedge)) for wedge in WEDGES]
        return uniform([((mover + 1) % players, (*buckets[:mover], n, *buckets[mover + 1 :])) for n in spun])

    return (0, (0,) * players), step


def left_center_right_step(players):
    """A state is (the mover, each player's chips). The last to hold chips wins."""
    faces = {"next": 1, "previous": 1, "centre": 1, "keep": 3}
    throws = [Counter() for _ in range(4)]
    for dice, counts in enumerate(throws):
        for throw in product(faces, repeat=dice):
            chance = Fraction(prod(map(faces.get, throw)), 6**dice)
            counts[throw.count("next"), throw.count("previous"), throw.count("centre")] += chance

    def step(state):
        mover, chips = state
        if chips.count(0) >= players - 1:
            return {}
        following, chances = (mover + 1) % players, {}
        for (left, right, centre), chance in throws[min(chips[mover], 3)].items():
            after = list(chips)
            after[mover] -= left + right + centre
            after[following] += left
            after[mover - 1] += right
            chances[following, tuple(after)] = chance
        return chances

    return (0, (3,) * players), step


def haddad_monmege(n):
    """From the Quantitative Verification Benchmark Set (CC BY 4.0): floats fail on it."""

    def step(x):
        if x in (0, 2 * n):
            return {}
        return {x - 1: "0.7", x + 1: "0.3"} if x == n else {x - 1 if x < n else x + 1: "1/2", n: "1/2"}

    return Chain(n, step)


def tennis_hold(p):
    """The chance that a server who wins each point with p wins the game."""

    def step(points):
        won, lost = points
        if max(points) >= 4 and abs(won - lost) >= 2:
            return {}
        after = (((won + 1, lost), p), ((won, lost + 1), 1 - p))
        return [((3, 3) if score == (4, 4) else score, chance) for score, chance in after]

    return Chain((0, 0), step).prob(lambda points: points[0] >= max(4, points[1] + 2))


def coupons(n):
    return Chain(0, lambda have: {have + 1: Fraction(n - have, n), have: Fraction(have, n)} if have < n else {})


def tennis_set(p, q):
    """A serves first and wins a point with p; B wins a point on serve with q. Ends in "A" or "B"."""

    def after(games, points, winner):
        points = (points[0] + (winner == 0), points[1] + (winner == 1))
        needed = 7 if games == (6, 6) else 4
        if max(points) >= needed and abs(points[0] - points[1]) >= 2:
            games, points = (games[0] + (winner == 0), games[1] + (winner == 1)), (0, 0)
            if max(games) == 7 or (max(games) == 6 and min(games) <= 4):
                return "AB"[winner]
        repeat = 2 if games == (6, 6) else 1  # the serve in a tie-break repeats every four points
        return games, (points[0] - repeat, points[1] - repeat) if min(points) >= needed - 1 + repeat else points

    def step(state):
        if state in ("A", "B"):
            return {}
        games, points = state
        a_serves = (sum(points) + 1) // 2 % 2 == 0 if games == (6, 6) else sum(games) % 2 == 0
        a_wins = p if a_serves else 1 - q
        return {after(games, points, 0): a_wins, after(games, points, 1): 1 - a_wins}

    return Chain(((0, 0), (0, 0)), step)


def pig_moves(goal):
    """A state is (the mover, their score, the other's, the turn's points). Holding nothing is allowed."""

    def moves(state):
        mover, mine, theirs, turn = state
        if mine + turn >= goal:
            return {}
        roll = {(mover, mine, theirs, turn + face): SIXTH for face in range(2, 7)}
        roll[1 - mover, theirs, mine, 0] = SIXTH
        return {"roll": roll, "hold": {(1 - mover, theirs, mine + turn, 0): 1}}

    return moves


def pig(goal):
    return Game((0, 0, 0, 0), pig_moves(goal), player=lambda state: state[0], payoff=lambda state: 1 - state[0])


def seven_dice(rng):
    return len({rng.randint(1, 6) for _ in range(7)}) == 6


def punto_banco(rng, decks=8):
    """Cards count by their last digit."""
    shoe = [16 * decks] + [4 * decks] * 9

    def deal(count):
        cards = rng.sample(range(10), count, counts=shoe)
        for card in cards:
            shoe[card] -= 1
        return cards

    a, b, c, d = deal(4)
    player, banker = (a + b) % 10, (c + d) % 10
    if max(player, banker) < 8:
        stands_on = 6
        if player < 6:
            [third] = deal(1)
            player, stands_on = (player + third) % 10, (4, 4, 5, 5, 6, 6, 7, 7, 3, 4)[third]
        if banker < stands_on:
            banker = (banker + deal(1)[0]) % 10
    return "banker" if banker > player else "player" if player > banker else "tie"


def adding_past(level, start=0):
    return Chain.from_simulation(start, lambda total, rng: total + rng.random(), until=lambda total: total > level)


def keep_one(n):
    """Keep one of n draws, as large as possible."""

    def moves(state):
        left, x = state
        return {"keep": {(0, x): 1}, "draw": lambda rng: (left - 1, rng.random())} if left else {}

    return Game((n, 0), moves, payoff=lambda state: state[1])


def best_choice(n):
    """Keep one of n draws, and win if it is the largest."""

    def moves(state):
        if state in ("won", "lost"):
            return {}
        left, largest, x = state

        def keep(rng):
            return "won" if x > largest and all(rng.random() < x for _ in range(left)) else "lost"

        return {"keep": keep} | ({"draw": lambda rng: (left - 1, max(largest, x), rng.random())} if left else {})

    return Game((n, 0, 0), moves, payoff=lambda state: state == "won")


def kuhn(cards):
    """A state is (the two cards, the bets), where "p" is a check or a fold, and "b" a bet or a call."""

    def moves(state):
        if state is None:
            return {"deal": uniform((pair, "") for pair in permutations(range(cards), 2))}
        pair, bets = state
        return {bet: {(pair, bets + bet): 1} for bet in "pb"} if bets in ("", "p", "b", "pb") else {}

    def payoff(state):
        (mine, theirs), bets = state
        return {"bp": 1, "pbp": -1}.get(bets) or (1 if mine > theirs else -1) * (1 + ("b" in bets))

    return Game(None, moves, player=lambda s: len(s[1]) % 2, payoff=payoff, sees=lambda s: (s[0][len(s[1]) % 2], s[1]))


def leduc(tie=0):
    """A state is (the cards, the bets of each round so far): "c" checks or calls, "r" raises and "f" folds."""
    deck = [0, 0, 1, 1, 2, 2]

    def moves(state):
        cards, rounds = state
        if not rounds or (len(rounds) == 1 and len(rounds[0]) > 1 and rounds[0][-1] == "c"):
            left = list((Counter(deck) - Counter(cards)).elements())
            return {"deal": uniform((cards + new, (*rounds, "")) for new in permutations(left, 1 if rounds else 2))}
        bets = rounds[-1]
        if bets[-1:] == "f" or (len(bets) > 1 and bets[-1] == "c"):
            return {}
        legal = "f" * ("r" in bets) + "c" + "r" * (bets.count("r") < 2)
        return {bet: {(cards, (*rounds[:-1], bets + bet)): 1} for bet in legal}

    def payoff(state):
        cards, rounds = state
        stake = 1 + sum(size * (bets.count("r") - ("f" in bets)) for size, bets in zip((2, 4), rounds))
        if "f" in rounds[-1]:
            return stake * (-1) ** len(rounds[-1])
        mine, theirs = ((card == cards[2], card) for card in cards[:2])
        return stake if mine > theirs else -stake if mine < theirs else tie

    def player(state):
        return len(state[1][-1]) % 2

    return Game(((), ()), moves, player=player, payoff=payoff, sees=lambda s: (s[0][player(s)], s[0][2:], s[1]))


def goofspiel(mine, theirs):
    """A state is (the prize on the table or 0, the prizes to come, the two hands). The reward is the difference."""

    def moves(state):
        prize, rest, first, second = state
        if not prize:
            return {"turn up": uniform((up, rest - {up}, first, second) for up in rest)} if rest else {}
        return {
            (a, b): [((0, rest, first - {a}, second - {b}), 1, prize * ((a > b) - (a < b)))]
            for a in first
            for b in second
        }

    return Game((0, frozenset(range(1, len(mine) + 1)), frozenset(mine), frozenset(theirs)), moves, simultaneous=True)


def truel(hits, may_miss=(0,)):
    """A state is (the shooter, the living). A move is the target, or None to miss on purpose."""

    def moves(state):
        shooter, alive = state

        def turn(living):
            return min(living, key=lambda k: (k - shooter - 1) % len(hits)), living

        hit = sympy.S(hits[shooter])
        shots = {k: [(turn(alive - {k}), hit), (turn(alive), 1 - hit)] for k in sorted(alive - {shooter})}
        return shots | ({None: {turn(alive): 1}} if shots and shooter in may_miss else {})

    seats = range(len(hits))
    return Game((0, frozenset(seats)), moves, player=lambda s: s[0], payoff=lambda s: [k in s[1] for k in seats])


def cycling():
    """In turn, each may quit, which pays them 1, the next -3 and the last 3."""

    def moves(seat):
        quits = tuple((1, -3, 3)[(k - seat) % 3] for k in range(3))
        return {"quit": {quits: 1}, "pass": {(seat + 1) % 3: 1}}

    return Game(0, lambda state: {} if isinstance(state, tuple) else moves(state), player=int, payoff=tuple)


def liars_dice(faces):
    """One die each, whose top face is wild. A state is (the dice, the bids so far), and a bid is (count, face)."""
    bids = list(product((1, 2), range(1, faces + 1)))

    def moves(state):
        dice, said = state
        if not dice:
            return {"roll": uniform((pair, ()) for pair in product(range(1, faces + 1), repeat=2))}
        legal = [] if "liar" in said else [bid for bid in bids if not said or bid > said[-1]] + ["liar"] * bool(said)
        return {bid: {(dice, (*said, bid)): 1} for bid in legal}

    def payoff(state):
        dice, (*_, (count, face), _) = state
        return (1 if sum(die in (face, faces) for die in dice) >= count else -1) * (-1) ** len(state[1])

    return Game(
        ((), ()), moves, player=lambda s: len(s[1]) % 2, payoff=payoff, sees=lambda s: (s[0][len(s[1]) % 2], s[1])
    )


def longest_run(run, face, count):
    """A step of a fold: the faces in a row so far, which stays 5 once there is a straight."""
    return 5 if run == 5 else run + 1 if count else 0


def most_alike(most, face, count):
    return max(most, count)


def ur_moves(pieces):
    """The Royal Game of Ur. A state is the mover, their squares, the other's squares, and the roll or None."""
    heads = {roll: Fraction(ways, 16) for roll, ways in enumerate([1, 4, 6, 4, 1])}

    def moves(state):
        mover, own, other, roll = state
        if other[0] == 15 or own[0] == 15:
            return {}
        if roll is None:
            return {"roll": {(mover, own, other, roll): chance for roll, chance in heads.items()}}
        options = {}
        for k, square in enumerate(own):
            to = square + roll
            if not roll or to > 15 or (to < 15 and to in own) or (to == 8 and 8 in other) or square in options:
                continue
            moved = tuple(sorted([*own[:k], to, *own[k + 1 :]]))
            left = (0, *(x for x in other if x != to)) if 5 <= to <= 12 and to in other else other
            options[square] = {(mover, moved, left, None) if to in (4, 8, 14) else (1 - mover, left, moved, None): 1}
        return options or {"pass": {(1 - mover, other, own, None): 1}}

    return (0, (0,) * pieces, (0,) * pieces, None), moves


def ur(pieces):
    return Game(*ur_moves(pieces), player=lambda state: state[0], payoff=lambda state: state[0] == 1)


def hog(goal=100, most_dice=26):
    """Roll as many dice as you like, and score their sum unless any is a 1. A state is the mover and both scores."""
    sums, scores = Counter({0: 1}), {}
    for count in range(1, most_dice + 1):
        sums = sum((Counter({total + face: ways for total, ways in sums.items()}) for face in range(2, 7)), Counter())
        scores[count] = {
            total: Fraction(ways, 6**count) for total, ways in (sums + Counter({0: 6**count - 5**count})).items()
        }

    @cache
    def gains(count, needed):
        """All that win count as one."""
        short = {total: chance for total, chance in scores[count].items() if total < needed}
        return short | {needed: 1 - sum(short.values())} if len(short) < len(scores[count]) else short

    def moves(state):
        mover, own, other = state
        if other == goal:
            return {}
        return {n: {(1 - mover, other, own + gain): p for gain, p in gains(n, goal - own).items()} for n in scores}

    return Game((0, 0, 0), moves, player=lambda state: state[0], payoff=lambda state: state[0] == 1)
