import random


class Shooter:
    def __init__(self):
        self.passes = self.misses = self.rolls = 0

    def roll(self):
        self.rolls += 1
        return random.randint(1, 6) + random.randint(1, 6)

    def shoot(self):
        point = self.roll()
        has_passed = point in (7, 11)
        if point in (4, 5, 6, 8, 9, 10):
            while (pips := self.roll()) != point and pips != 7:
                continue
            has_passed = pips == point
        if has_passed:
            self.passes += 1
        else:
            self.misses += 1


shooter = Shooter()
for _ in range(80_000):
    shooter.shoot()
print(shooter.passes / (shooter.passes + shooter.misses), shooter.rolls / 80_000)
