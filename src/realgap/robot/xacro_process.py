"""Expands a xacro file. It runs as a script, so that its parent can limit its time.

It reads the text on standard input, and writes URDF or one line of error.
"""

import ast
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

# xacro looks for forbidden names only at the top of an expression, not inside a lambda or a loop.
_FORBIDDEN = ("_", "gi_", "f_", "cr_", "ag_", "tb_", "co_")
_REFLECTIVE = ("vars", "type", "mro", "format", "format_map")


def guarded(evaluate: Callable[..., Any]) -> Callable[..., Any]:
    def evaluate_safely(expression: str, *arguments: Any) -> Any:
        for node in ast.walk(ast.parse(expression.strip(), mode="eval")):
            attribute = getattr(node, "attr", "")
            private = attribute.startswith(_FORBIDDEN) or getattr(node, "id", "").startswith("__")
            if private or attribute in _REFLECTIVE:
                raise ValueError(f"the expression {expression!r} reaches into Python itself")
        return evaluate(expression, *arguments)

    return evaluate_safely


def main(path: Path) -> int:
    import xacro
    from xacro import substitution_args

    from realgap.robot.assets import find_package

    def find(package: str) -> str:
        home = find_package(package, path.parent)
        if home is None:
            raise ValueError(f'the package "{package}" is not near the file or on ROS_PACKAGE_PATH')
        return str(home)

    if sys.platform == "linux":
        import resource

        resource.setrlimit(
            resource.RLIMIT_DATA, (4 << 30, resource.getrlimit(resource.RLIMIT_DATA)[1])
        )
    substitution_args._eval_find = substitution_args._eval_dict["find"] = find
    xacro.safe_eval = guarded(xacro.safe_eval)
    substitution_args._eval = guarded(substitution_args._eval)
    try:
        xacro.init_stacks(str(path))
        document = xacro.parse(sys.stdin.buffer.read().decode())
        xacro.process_doc(document)
        sys.stdout.buffer.write(document.toxml().encode())
    except Exception as error:  # xacro passes on whatever an expression raises
        inside = f"in {xacro.filestack[-1]}: " if len(xacro.filestack or ()) > 1 else ""
        print(inside + (" ".join(str(error).split()) or type(error).__name__), file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
