"""The script that runs an answer in a new interpreter. It can't import this package.

It is given code and inputs, never an expected value, so nothing that the code does to it can earn
a mark. It writes a line of JSON for each call: the outcome's kind, and its value or message.
"""

import marshal
import os
import sys

# The json package imports re, which would double the cost of starting.
from _json import encode_basestring_ascii, make_encoder


def limit(limits: dict[str, int]) -> None:
    if sys.platform != "win32":
        import resource

        for name, most in limits.items():
            hard = resource.getrlimit(getattr(resource, name))[1]
            most = most if hard == resource.RLIM_INFINITY else min(most, hard)
            resource.setrlimit(getattr(resource, name), (most, most))


def refuse(value: object) -> None:
    raise TypeError(f"JSON can't hold a {type(value).__name__}")


def line(kind: str, value: object) -> str:
    encode = make_encoder({}, refuse, encode_basestring_ascii, None, ":", ",", False, False, False)
    return "".join(encode([kind, value], 0)) + "\n"


def failure(error: BaseException, kind: str = "exception") -> str:
    if isinstance(error, MemoryError):
        return line("memory-limit", "it ran out of memory")
    if isinstance(error, SystemExit):
        return line("exited", "it exited before it returned a value")
    message = f"{type(error).__name__}: {error}"[:300]
    return line(kind, message.encode(errors="replace").decode())


def load(code: str, name: str) -> object:
    """Run the code and return its function, or else a result line that says what failed."""
    module = sys.modules["solution"] = type(sys)("solution")
    vars(module).update(exit=sys.exit, quit=sys.exit)
    try:
        compiled = compile(code, "solution.py", "exec")
    except Exception as error:
        return failure(error, "syntax-error")
    try:
        exec(compiled, vars(module))
    except BaseException as error:
        return failure(error)
    found = vars(module).get(name)
    return found if callable(found) else line("missing-function", f"it does not define {name}")


def call(function: object, argument: bytes, most: int) -> str:
    if not callable(function):
        return str(function)
    try:
        value = function(marshal.loads(argument))
    except BaseException as error:
        return failure(error)
    try:
        text = line("value", value)
    except Exception as error:
        return failure(error, "wrong-value")
    return (
        text if len(text) <= most else line("output-limit", f"its result has over {most:,} bytes")
    )


def main() -> None:
    limit({name: int(most) for name, _, most in (one.partition("=") for one in sys.argv[1:])})
    del sys.argv[1:]
    results = os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    # The parent sends the job only after this, so the code can't pose as a failure to start.
    os.write(2, b"ready\n")
    programs, name, arguments, most = marshal.loads(sys.stdin.buffer.read())
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    for code in programs:
        function = load(code, name)
        for argument in arguments:
            results.write(call(function, argument, most).encode())
            results.flush()
    # Exit at once, without waiting for the code's threads or running its exit handlers.
    os._exit(0)


if __name__ == "__main__":
    main()
