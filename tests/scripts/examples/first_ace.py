import random

places = []
for _ in range(40_000):
    cards = [*range(1, 14)] * 4
    random.shuffle(cards)
    place = 1
    while cards.pop() != 1:
        place += 1
    places.append(place)
print(sum(places) / len(places))
