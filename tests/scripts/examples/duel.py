import random


class Swordsman:
    def __init__(self, side):
        self.side, self.points = side, 30

    def strike(self, other):
        if random.randint(1, 20) > 8:
            other.points -= random.randint(1, 8)
        return other.points <= 0


def victor():
    first, second = Swordsman("first"), Swordsman("second")
    while not first.strike(second):
        if second.strike(first):
            return second.side
    return first.side


victories = {}
for _ in range(20_000):
    side = victor()
    victories[side] = victories.get(side, 0) + 1
print(victories["first"] / 20_000)
