from random import random

terms = 0
for _ in range(100_000):
    so_far = 0.0
    while so_far < 1:
        terms += 1
        so_far += random()
print(terms / 100_000)
