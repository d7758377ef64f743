import random

GAMES = 40_000
DOORS = range(4)
games = by_staying = by_moving = 0
while games < GAMES:
    games += 1
    prize, first = random.choice(DOORS), random.choice(DOORS)
    opened = random.choice([door for door in DOORS if door != prize and door != first])
    second = random.choice([door for door in DOORS if door != first and door != opened])
    by_staying += first == prize
    if second == prize:
        by_moving = by_moving + 1
print(f"stay {by_staying / GAMES:.3f}, move {by_moving / GAMES:.3f}")
