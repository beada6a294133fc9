"""Formulas with products on the cube: the operators that models use, and random ones."""

from random import Random

# The inputs and the formula.
PRODUCTS = {
    "QuantLinear": (
        "x=int8[M,K] w=int8[N,K] x_scale=float32[M] w_scale=float32[N]",
        "y = ((x @ w.T) * x_scale[:, None] * w_scale).astype(bfloat16)",
    ),
    "GroupedLinear": (
        "x=bfloat16[M,K] w=bfloat16[G,K,N] ends=int32[G]:0..M",
        "_group = min(sum(arange(M)[:, None] >= ends, axis=1), G - 1);y = einsum('mk,mkn->mn', x, w[_group])",
    ),
    "LinearGelu": (
        "x=float16[M,K] w=float16[N,K] bias=float16[N]",
        "y = gelu_tanh(x @ w.T + bias)",
    ),
}


def random_product(random: Random, outputs: int):
    """The inputs, and a formula with that many outputs over the sizes A, B, C and K."""
    inputs = {}

    def tensor(dtype, axes):
        name = f"{dtype[0]}{dtype[-1]}{axes.lower()}"
        inputs[name] = f"{dtype}[{','.join(axes)}]"
        return name

    def factor(dtype, axes):
        if random.random() < 0.4:
            name = f"swapaxes({tensor(dtype, axes[:-2] + axes[:-3:-1])}, -1, -2)"
        else:
            name = tensor(dtype, axes)
        computed = f"max({name}, -3).astype(int8)" if dtype == "int8" else f"tanh({name})"
        return random.choice([name, name, name, computed, f"flip({name}, {random.choice([-1, -2])})"])

    def result():
        """Until its epilogue it has the shape [A, B, C]."""
        dtype = random.choice(["float16", "bfloat16", "float32", "int8"])
        left, right = random.choice([("ABK", "KC"), ("ABK", "AKC"), ("BK", "AKC"), ("ABK", "")])
        if right:
            value = f"({factor(dtype, left)} @ {factor(dtype, right)})"
        else:
            inputs["ids"] = "int32[A,B]"
            value = f"einsum('abk,abkc->abc', {factor(dtype, left)}, {tensor(dtype, 'AKC')}[ids])"
        return random.choice(
            [
                lambda: value,
                lambda: f"relu({value})",
                lambda: f"{value} * {tensor('float32', 'C')} + {tensor('float16', 'B')}[:, None]",
                lambda: f"abs({value}) + {tensor('bfloat16', 'ABC')}",
                lambda: f"{value} - max({value}, axis=-1, keepdims=True)",
                lambda: f"transpose({value}, {tuple(random.sample(range(3), 3))})",
            ]
        )()

    text = "; ".join(f"out{number} = {result()}" for number in range(outputs))
    return inputs, text


def random_product_sizes(random: Random):
    sizes = {name: random.choice([1, 1, 2, 3, 16, 31, 67, 257]) for name in "ABCK"}
    if random.random() < 0.4:
        sizes = {name: min(size, 31) for name, size in sizes.items()} | {random.choice("ABCK"): 4099}
    count = sizes["A"] * sizes["B"] * sizes["C"] * sizes["K"]
    return sizes if count < 2**23 else random_product_sizes(random)
