"""Random formulas, for the tests of the generator and for its benchmark."""

from tilewright.generate.graph.functions import COMPOSITES, PRIMITIVES

PLAIN_FUNCTIONS = [name for name, each in PRIMITIVES.items() if name.isidentifier() and each.operands == 1]
ALL_FUNCTIONS = PLAIN_FUNCTIONS + [name for name, each in COMPOSITES.items() if len(each.parameters) == 1]


def random_formula(random, functions=ALL_FUNCTIONS, max_outputs=3):
    """Its text and its attributes."""
    tensors = list("abcdef"[: random.randint(1, 6)])

    def scalar():
        return random.choice(["alpha", "(1 - alpha)", "2", "0.25", "3", "(-1.5)"])

    def condition(depth):
        if depth > 0 and random.random() < 0.3:
            shape = random.choice(["({} and {})", "({} | {})", "((not {}) & {})"])
            return shape.format(condition(depth - 1), condition(depth - 1))
        return "({} {} {})".format(*mixed(depth, random.choice(["<", "<=", ">", ">=", "==", "!="])))

    def mixed(depth, between):
        sides = [tensor(depth), scalar() if random.random() < 0.4 else tensor(depth)]
        random.shuffle(sides)
        return sides[0], between, sides[1]

    def tensor(depth):
        if depth <= 0 or random.random() < 0.1:
            return random.choice(tensors)
        makers = [
            *[lambda: "({} {} {})".format(*mixed(depth - 1, random.choice("+-*/")))] * 4,
            *[lambda: f"{random.choice(functions)}({tensor(depth - 1)})"] * 3,
            lambda: random.choice(["max", "min"]) + "({}{} {})".format(*mixed(depth - 1, ",")),
            lambda: f"where({condition(depth - 2)}, " + "{}{} {})".format(*mixed(depth - 1, ",")),
            lambda: f"({tensor(depth - 1)} ** {random.choice([2, 3, -1, 0.5])})",
            lambda: f"(-{condition(depth - 2)} * {tensor(depth - 1)})",
        ]
        return random.choice(makers)()

    equations = []
    for index in range(random.randint(1, max_outputs)):
        equations.append(f"out{index} = {tensor(random.randint(0, 4))}")
        tensors.append(f"out{index}")
    text = "; ".join(equations)
    return text, {"alpha": 0.375} if "alpha" in text else {}
