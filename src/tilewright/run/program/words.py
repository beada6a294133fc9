"""Telling from what a program or its verifier prints, in English or Chinese, whether its results were right.

Each line is rewritten into marks: negations and counts first, so that "not passed" and "0 failed" are
gone before the plain words are read.
"""

import re
from typing import Literal

# `mismatch`: it reports wrong elements and no verdict, so it may tolerate them. `silent`: not a word of it.
Verdict = Literal["passed", "failed", "mismatch", "unclear", "silent"]

# In capitals, which a lowered line cannot hold. TROUBLE is a failure of something other than the results.
_PASSED, _FAILED, _AGREES, _DIFFERS, _TROUBLE = "PASSED", "FAILED", "AGREES", "DIFFERS", "TROUBLE"
_EXACT, _INEXACT = "EXACT", "INEXACT"  # Of a distance, for which no limit is given.
_MARK = re.compile(r"[A-Z]+")
_MAX_LINE_LENGTH = 400
_MAX_ROUNDING_ERROR = 1e-2  # Of bfloat16, the coarsest type, on values near 1.

_PASS = r"(?:\bpass(?:e[sd])?\b|通过)"
_SUCCEED = r"(?:\bsuccess(?:ful(?:ly)?)?\b|\bsucceed(?:ed|s)?\b|成功)"
_AGREE = (
    r"(?:\b(?:match(?:e[sd])?|correct|equals?|identical|consistent|verified|ok|the same|all ?close|"
    r"within (?:the )?(?:tolerance|threshold))\b|"
    r"一致|正确|匹配|相等|相同|达标|合格|结果正常|符合(?:预期|要求)|满足.{0,4}要求)"
)
_FAIL = r"(?:\bfail(?:s|ed|ures?)?\b|\bunsuccessful\b|失败)"
_DIFFER = (
    r"(?:\b(?:mismatch(?:e[sd])?|wrong|incorrect|inconsistent|unequal|differs?|(?:is|are) different)\b|"
    r"\b(?:exceed\w*|out of|beyond) (?:the )?(?:tolerance|threshold)|"
    r"\b(?:error|diff\w*) (?:is )?too (?:large|big)|\b(?:is|are) invalid|\bnot met\b|"
    r"错误|结果异常|有误|出错|不对|不符|超差|误差[过太]大|超[出过](?:容差|阈值|误差))"
)
_BAD = rf"(?:{_FAIL}|{_DIFFER}|\berr(?:ors?)?\b|\bdiff(?:erences?)?\b|不一致|不匹配|[不未]通过|误差)"
_ITEMS = r"(?:elements?|values?|points?|items?|results?|outputs?|tests?|cases?|checks?)"
_AMOUNT = rf"(?: (?:count|cnt|num|number|total|found|{_ITEMS}))?(?:的?(?:元素|用例|点)?[个总]?数量?)?"
_IS = r"""["']? ?(?:[:=?]|\bis\b|为) ?["']?"""
_NO = r"(?:false\b|no\b(?! \w)|否)"
_YES = r"(?:true\b|yes\b|是(?!否))"
_NO_COUNT_AFTER = rf"(?!{_IS}\d| \d+ ?(?:$|[,;]))"  # In "passed: 0 failed: 3", the 0 is not of failures.
_ZERO = r"0(?:\.0+)?(?:e[-+]?0+)?%?(?![.\w]| ?(?:!=|vs|but))"
_NOT = r"(?:(?:\bnot|n't|\bcannot|\bnever|\bfailed to)(?: be| all)? |(?:不|未|没有?|无法)能?(?:完全|全部)?)"

_CHECK = (
    r"(?:\b(?:test|check|verif|validat|accura|precision|compar|correctness)|"
    r"测试|验证|校验|检查|精度|比对|对比|比较)"
)
_RATIO = r" ?(?:ratio\b|rate\b|率|比例)"
_DISTANCE = r"(?:\b(?:err|error|diff|difference)|误差)"
_ABOUT_CHECK = re.compile(_CHECK)
_ABOUT_RESULTS = re.compile(
    rf"{_CHECK}|\b(?:result|output|golden|expected|all\b|allclose|values|elements)|结果|输出"
)
_ABOUT_SETUP = re.compile(
    r"\b(?:acl|load|read|writ|cop[yi]|sav|open|creat|init|gen|m?alloc|mem|free|set|get|reset|dest[ro]{2}y|"
    r"finali[sz]|mak|mkdir|sync)|加载|读取|写入|拷贝|保存|打开|创建|初始化|生成|分配|申请|释放"
)
_COLOUR_OR_PATH = re.compile(r"\x1b\[[\d;]*m|(?<![\w.])\.{0,2}/[a-z_][\w./-]*", re.ASCII)
_FULL_WIDTH = str.maketrans("：，！？（）【】＝_", ":,!?()[]= ")  # noqa: RUF001
_LABEL = re.compile(r"\b(?:case|test|output|batch|rank|device|step|round)(?: ?#?|: )\d+(?:/\d+)?\b(?!\.\d)")
_SCORE = re.compile(
    rf"(?<![\d.])(\d+) ?(?:/|of|out of) ?(\d+) ?(?:{_ITEMS} )?{_PASS}|{_PASS}[:=]? ?(\d+) ?/ ?(\d+)"
)
_SHARE = re.compile(rf"(\d+) ?(?:/|of|out of) ?(\d+) ?(?:{_ITEMS} )?{_AGREE}|{_AGREE}[:=]? ?(\d+) ?/ ?(\d+)")

# A 0 after a mark keeps the fact that the line gave a number.
_REWRITES = [
    (re.compile(pattern, re.ASCII), f" {mark} ")
    for pattern, mark in (
        # Neither a verdict nor a count.
        (rf"expected (?:to )?{_FAIL}|{_FAIL} as expected|{_PASS} ?(?:/|or) ?{_FAIL}", ""),
        (rf"(?:exact\w*|bitwise) {_AGREE}{_IS}{_NO}|\b(?:if|whether) .{{0,30}}?(?:{_FAIL}|{_AGREE})", ""),
        (rf"(?:{_FAIL}|{_PASS}) ?(?:threshold|criteri\w+|阈值|标准|条件)", ""),
        (rf"(?:error|错误) ?(?:code|码){_IS}0", ""),
        (r"\bfail-?(?:safe|fast)|\b(?:should|must|may|might|will) (?:\w+ )?(?:fail|pass)\w*", ""),
        (rf"\b(?:test|check|case) {_FAIL}{_IS}0$|\b(?:not|cannot) (?:be )?verif\w+|[未无]法?验证$", _TROUBLE),
        # A measure, which may be small enough.
        (rf"(?<!result ){_DISTANCE}{_IS}{_ZERO}", _EXACT),
        (rf"{_DISTANCE}{_IS}(?:[-\d.]+(?:e-?\d+)?|nan|inf)(?!\w| (?!at)[a-z])", _INEXACT),
        (rf"{_BAD}{_RATIO}{_IS}{_ZERO}|(?:{_PASS}|{_AGREE}){_RATIO}{_IS}(?:100(?:\.0+)?%|1\.0+\b)", _AGREES),
        (rf"(?:{_BAD}|{_PASS}|{_AGREE}){_RATIO}", _TROUBLE),
        # None are wrong.
        (rf"(?:\b(?:no|zero|without(?: any)?|none|nothing)|\bnot|n't) (?:{_ITEMS} )?{_BAD}", _AGREES),
        (rf"(?:无|不存在|(?:没有|未)(?:发现|出现|检测到)?)(?:任何|元素|用例)?{_BAD}", _AGREES),
        (rf"(?<![\d.])0 ?[个处项](?:元素|用例)?{_BAD}", _AGREES),
        (rf"(?<![\w.])0 (?:errors|failures|mismatches|differences)\b{_NO_COUNT_AFTER}", _AGREES),
        # After any other word, as in "layer 0 failed", the 0 says which.
        (
            r"(?:^|[,;:(|\[] ?|[=-] |\b(?:with|and|found|has|got|total|passed|tests|cases) )"
            rf"0(?: ?(?:/|of|out of) ?\d+)? (?:{_ITEMS} )?{_BAD}{_NO_COUNT_AFTER}",
            _AGREES,
        ),
        (rf"{_BAD}{_AMOUNT}{_IS}(?:{_ZERO}|{_NO}|none\b)(?! ?/ ?\d+ [a-z])", _AGREES),
        (rf"{_BAD}{_AMOUNT} ?0(?=$|[,;)]| ?个| (?:of|out of|tests)\b)", _AGREES),
        (rf"\b(?:wrong|incorrect|mismatched) [a-z]+[^isu ]s{_IS}{_ZERO}", _AGREES),
        # Some are wrong.
        (rf"{_FAIL} (?:elements?|values?|points?)|\b[1-9]\d* errors?\b|\berrors{_IS}[1-9]", f"{_DIFFERS} 0"),
        (rf"\berr(?:ors?)? (?:count|cnt|num){_IS}[1-9]|(?<!max )\berror at\b", f"{_DIFFERS} 0"),
        # A word and its answer.
        (rf"{_NOT}(?:{_PASS}|{_SUCCEED})|(?:{_PASS}|{_SUCCEED}){_IS}(?:{_NO}|0(?=$|[,;]))", _FAILED),
        (rf"(?:^|[,:] ?)(?:0|no|none) (?:{_ITEMS} )?{_PASS}", _FAILED),
        (rf"(?:{_CHECK}\w*|\bresult|结果){_IS}{_NO}|\b(?:result|accuracy|precision) error\b", _FAILED),
        (rf"(?:{_AGREE}|\bclose){_IS}(?:{_NO}|0$)", f"{_DIFFERS} 0"),
        (rf"{_NOT}(?:{_AGREE}|close\b|as expected)|\bno match", _DIFFERS),
        (rf"(?:{_CHECK}\w*|\bresult|结果){_IS}{_YES}", _PASSED),
        (rf"是否(?:{_PASS}|{_AGREE})(?!{_IS}{_YES})", ""),
        # Plain words. A pass may be a round of a loop, and 通过 also means "by way of".
        (rf"{_FAIL}|[❌✗✘]", _FAILED),
        (_DIFFER, _DIFFERS),
        (r"\b(?:first|second|forward|backward) pass\b|\bpass(?:e[sd])? (?:to|as|by|through)\b", ""),
        (r"\bpass\b(?! \d)|\bpasse[sd]\b", _PASSED),
        (r"通过(?= ?(?:$|[^a-z\u4e00-\u9fff ])|了|[测验校精所全])", _PASSED),
        (rf"{_AGREE}|\b(?:is|are) close\b|\bclose{_IS}{_YES}", _AGREES),
    )
]
_SUCCESS = re.compile(_SUCCEED, re.ASCII)
_FAILED_CHECK = re.compile(rf"{_CHECK}|result|\[fail|(?::|->) ?fail(?:ed)?\W*$")
_ERROR = re.compile(r"\[error\]|^error(?:[:!]|$)")
# A relative error is left out, since it is large wherever the expected value is near 0.
_ABSOLUTE_ERROR = re.compile(
    rf"(?<!rel )(?<!relative )(?<!相对)(?<!time ){_DISTANCE}(?:{_IS}| )"
    r"-?(\d+(?:\.\d+)?(?:e[-+]?\d+)?|nan|inf)(?![\w%]|\.\d| (?!at)[a-z])",
    re.ASCII,
)
_HAS_SCORE = re.compile(r"[/%率]| of |rat(?:e|io)")
_DIGITS = re.compile(r"[1-9]\d*")
_HAS_WORD = re.compile(r"[a-z]{2}|[^\x00-\x7f]")


def read_verdict(printed: str, *, is_verifier: bool) -> Verdict:
    """All that a verifier prints is about the results; a program also logs its other work."""
    text = printed.lower()
    lines = [_without_figures(line) for line in text.splitlines() if _HAS_WORD.search(line)]
    scores = set(re.findall(r"(?<!\d)\d+/\d+", "\n".join(lines)))
    marks = {line: _marks_of(_tidied(line), scores, is_verifier) for line in set(lines)}
    last = {mark: at for at, line in enumerate(lines) for mark in marks[line]}
    if _FAILED in last:
        return "failed"
    if _PASSED in last:
        # A check that tolerates a few wrong elements lists them on its way to a pass.
        return "unclear" if last.get(_DIFFERS, -1) > last[_PASSED] else "passed"
    if _DIFFERS in last:
        return "mismatch"
    agrees = _AGREES in last or (_EXACT in last and _INEXACT not in last)
    if _TROUBLE in last or (not (agrees or is_verifier) and _shows_large_error(text)):
        return "unclear"
    return "passed" if agrees else "silent"


def _shows_large_error(text: str) -> bool:
    figures = _ABSOLUTE_ERROR.findall(text.translate(_FULL_WIDTH))
    return not all(float(each) <= _MAX_ROUNDING_ERROR for each in figures)


def _without_figures(line: str) -> str:
    """Outside a score, a number matters only for being zero or not. So a long list is read as a few lines."""
    return line if _HAS_SCORE.search(line) else _DIGITS.sub("1", line)


def _tidied(line: str) -> str:
    if len(line) > _MAX_LINE_LENGTH:
        line = f"{line[: _MAX_LINE_LENGTH // 2]} {line[-_MAX_LINE_LENGTH // 2 :]}"
    line = " ".join(_COLOUR_OR_PATH.sub(" ", line).translate(_FULL_WIDTH).split())
    return _LABEL.sub(lambda label: "case" if "case" in label[0] else "test", line)


def _marks_of(line: str, scores: set[str], is_verifier: bool) -> set[str]:
    if is_verifier and line in ("true", "false"):
        return {_PASSED if line == "true" else _FAILED}
    rest = _SCORE.sub(lambda score: f" {_PASSED if _is_full(score, scores) else _FAILED} ", line)
    rest = _SHARE.sub(lambda share: f" {_AGREES if _is_full(share, scores) else _DIFFERS} 0 ", rest)
    for pattern, mark in _REWRITES:
        rest = pattern.sub(mark, rest)
    marks = set(_MARK.findall(rest))
    if line.endswith(("...", "…")):  # Work that is starting.
        marks -= {_AGREES, _DIFFERS}
    is_setup = bool(_ABOUT_SETUP.search(line))
    is_result = is_verifier or bool(_ABOUT_RESULTS.search(line))
    if _SUCCESS.search(rest) and not is_setup:
        stands_alone = is_verifier and not _SUCCESS.sub("", rest).strip(" !.[]")
        if stands_alone or _ABOUT_CHECK.search(line) or re.search(r"\[success\]|result|结果", line):
            marks.add(_PASSED)
    if _DIFFERS in marks and is_result and _PASSED not in marks and not re.search(r"\d|: *$", rest):
        marks.add(_FAILED)
    if _ERROR.search(rest):
        marks.add(_FAILED if is_result else _TROUBLE)
    is_aside = is_setup and not (is_verifier or _FAILED_CHECK.search(line))
    if _FAILED in marks and (is_aside or line.startswith(("[warn", "warning"))) and _DIFFERS not in marks:
        return {_TROUBLE}
    if is_setup or not (is_result or re.search(f"{_BAD}|{_PASS}", line)):
        marks.discard(_AGREES)
    return marks


def _is_full(score: re.Match[str], scores: set[str]) -> bool:
    """Whether "2/3 passed" says that all did, or only counts through them."""
    some, total = filter(None, score.groups())
    return some == total or {f"1/{total}", f"{total}/{total}"} <= scores
