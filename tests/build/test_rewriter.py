import pytest

from tilewright.build.rewriter import rewrite


@pytest.mark.parametrize(
    ("source", "rewritten"),
    [
        ("add<<<8, nullptr, s>>>(x);", "@(add)(8, nullptr, s)(x);"),
        ("add << < 8, 0, s >> > (x);", "@(add )( 8, 0, s ) (x);"),
        ("a::b<T, c<(1 > 2)>><<<n >> 1>>>(x);", "@(a::b<T, c<(1 > 2)>>)(n >> 1)(x);"),
        ("k<<<size<T>(), 0, cast<S>(s)>>>();", "@(k)(size<T>(), 0, cast<S>(s))();"),
        ("k<<<N<a<T>>>>>();", "@(k)(N<a<T>>)();"),
        ("if (x) k<<<1>>>(); else ::k<<<2>>>();", "if (x) @(k)(1)(); else @(::k)(2)();"),
        ("k<T>\n<<<1,\n0>>>\n(x);", "@(k<T>\n)(1,\n0)\n(x);"),
        ("#define GO(T) k_##T<<<1>>> \\\n(x)", "#define GO(T) @(k_##T)(1) \\\n(x)"),
        ("(*pointer)<<<1>>>(); table[i]<<<1>>>();", "@((*pointer))(1)(); @(table[i])(1)();"),
        ("#define __aicore__ [aicore]", "#define __aicore__         "),
        ("inline [host, aicore] int f();", "inline                int f();"),
        ("if constexpr (!ASCEND_IS_AIV) {", "if           (!ASCEND_IS_AIV) {"),
        ("__fp16 a; __bf16 b; x__fp16 __fp16x", "half a; bfloat16_t b; x__fp16 __fp16x"),
        ("__global__ void trunc(GM_ADDR x)", "__global__ void TILEWRIGHT_KERNEL_NAME(trunc)(GM_ADDR x)"),
        ("return (__ca__ T*) 8;", "return (__ca__ T*)(tilewright::LocalAddress<tilewright::Space::L0A>) 8;"),
        (
            "reinterpret_cast<__cc__ A<T>*>(8)",
            "tilewright::LocalAddress<tilewright::Space::L0C>::cast<__cc__ A<T>*>(8)",
        ),
        ("if constexpr ASCEND_IS_AIC {", "if           ASCEND_IS_AIC {"),
    ],
)
def test_rewritten(source, rewritten):
    assert rewrite(source.encode()).decode() == rewritten.replace("@", "TILEWRIGHT_LAUNCHER")


@pytest.mark.parametrize(
    "source",
    [
        b'puts("k<<<1>>>(x)"); // k<<<1>>>(x) [aicore] \xbc\xd3',
        b"friend S& operator<<<A<B<T>>>(S&, T);",
        b"#define KERNEL(n) __global__ void n(GM_ADDR x)",
        b"void f(__ubuf__ T*) const; g (__ubuf__ T* p) try {} sizeof(__cb__ T*); (__ubuf__ T**)list;",
        b"counts[aicore] = grid[1][aicore];",
        b"if constexpr (sizeof(T) == 2) { f(ASCEND_IS_AIV); }",
        b"<<<<<<< HEAD\nf();\n>>>>>>> (theirs)",
    ],
)
def test_left_alone(source):
    assert rewrite(source) == source


@pytest.mark.parametrize(
    "source",
    [
        b"void f() { __ubuf__ float *p, *rows[2], (*grid)[4]; __ubuf__ A<B, 2>& r = q; __ubuf__ auto s=p; }",
        b"void f() { typedef __ubuf__ float Row[4]; typedef const __ubuf__ int I; using U = __ubuf__ A<B>; }",
        b"void f() { using U = const __ubuf__ unsigned int; g<__ubuf__ T, 1>(x); float* __ubuf__ p; }",
        b"void f(const __ubuf__ T a[4], __ubuf__ T b); struct S { __ubuf__ T* g() { return p; } int a, b; };",
        b"#define SHARED __ubuf__ float\nint x[4];",
    ],
)
def test_only_variables_are_shared_by_threads(source):
    assert rewrite(source, has_threads=True) == source


def test_a_macro_may_declare_what_threads_share():
    lines = rewrite(b"#define TWO(a, b) __ubuf__ int a, \\\n b[4];", has_threads=True).split(b"\\\n")
    assert (len(lines), lines[0].count(b"TILEWRIGHT_LOCAL_ARRAY")) == (2, 2)


def test_specialisations_that_differ_only_in_an_address_space_become_one():
    first, twin, other = (
        f"template <class T>\nstruct Of<{space} T*> {{ using type = {space} {result}*; }};"
        for space, result in [("__gm__", "T"), ("__ubuf__", "T"), ("__ca__", "int")]
    )
    kept = rewrite(f"{first}\n{twin}\n{other}\n#else\n{first}".encode()).decode()
    assert [line.strip() for line in kept.split("\n")] == f"{first}\n\n\n{other}\n#else\n{first}".split("\n")
