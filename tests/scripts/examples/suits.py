import collections
import random

CARDS = [(value, suit) for suit in "SHDC" for value in range(2, 15)]
hands = collections.Counter()
for _ in range(50_000):
    random.shuffle(CARDS)
    hands[len({suit for value, suit in CARDS[:5]})] += 1
print([hands[suits] / 50_000 for suits in (1, 2, 3, 4)])
