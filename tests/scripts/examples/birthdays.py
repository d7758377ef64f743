from random import randrange

for size in (10, 23, 50):
    rooms = 0
    for _ in range(10_000):
        birthdays = [randrange(365) for _ in range(size)]
        if len(set(birthdays)) < size:
            rooms += 1
    print(size, rooms / 10_000)
