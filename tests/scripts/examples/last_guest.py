import numpy as np

GUESTS, DINNERS = 12, 4000
generator = np.random.default_rng(5)
served_last, passes = np.zeros(DINNERS, dtype=int), np.zeros(DINNERS)
for dinner in range(DINNERS):
    served = np.arange(GUESTS) == 0
    guest = count = 0
    while not served.all():
        guest = (guest + generator.choice([1, -1])) % GUESTS
        served[guest] = True
        count += 1
    served_last[dinner] = guest
    passes[dinner] = count
print(np.bincount(served_last) / DINNERS)
print(passes.mean())
