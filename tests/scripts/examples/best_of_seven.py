import random

p = 0.5
while p < 0.8:
    titles = 0
    for _ in range(4000):
        titles += sum(random.random() < p for _ in range(7)) > 3
    print(f"{p:.2f}: {titles / 4000}")
    p += 0.01
