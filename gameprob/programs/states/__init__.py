"""What a state keeps of the variables of a program."""
