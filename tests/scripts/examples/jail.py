import random

TURNS = 200_000
place = stays = by_six = 0
for _ in range(TURNS):
    pips = random.randint(1, 6)
    place = (place + pips) % 12
    if place in (3, 7):
        place = 3
        stays += 1
        by_six += pips == 6
print(stays / TURNS, by_six / stays)
