import numpy as np


def stickers_bought(kinds):
    album, count = set(), 0
    while len(album) < kinds:
        count += 1
        album.add(np.random.randint(kinds))
    return count


counts = [stickers_bought(200) for _ in range(400)]
print(np.mean(counts), np.median(counts))
