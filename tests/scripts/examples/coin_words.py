import random


def tosses_until(word):
    tosses = []
    for _ in range(2000):
        tosses.append(random.choice("HT"))
        if tosses[-3:] == word:
            break
    return len(tosses)


for word in ("HTH", "HTT"):
    print(word, sum(tosses_until(list(word)) for _ in range(20_000)) / 20_000)
