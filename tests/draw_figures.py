"""Redraws the manual's pictures."""

from pathlib import Path

import sympy

from gameprob import cherryo, report
from rulebooks import best_choice

DOCS = Path(__file__).parent.parent / "docs"

if __name__ == "__main__":
    played = cherryo.simulate(1, games=100_000, seed=1)
    report.plot_length(cherryo.length(), simulation=played).figure.savefig(DOCS / "cherryo-length.png", dpi=110)
    first_of_three = report.plot_move_values(best_choice(3).solve(), (2, 0, sympy.Symbol("x")))
    first_of_three.figure.savefig(DOCS / "best-choice.png", dpi=110)
    report.plot_threshold(3).figure.savefig(DOCS / "spinning-threshold.png", dpi=110)
