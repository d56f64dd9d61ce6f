import ast
import re
from pathlib import Path

import deltagrade

GRADER = Path(deltagrade.__file__).parent
STATEMENT = re.compile(
    r"\s*(SELECT .+|(INSERT|REPLACE) .*INTO |UPDATE \S+ SET |DELETE FROM |(CREATE|ALTER|DROP) TABLE |PRAGMA )"
)


def uses_sql(node):
    if isinstance(node, ast.Import):
        return any(alias.name.startswith("sqlite3") for alias in node.names)
    if isinstance(node, ast.ImportFrom):
        return (node.module or "").startswith("sqlite3")
    if isinstance(node, ast.Attribute):  # Another class may have private members of these names.
        return node.attr in ("_sql", "_connection") and ast.unparse(node.value) != "self"
    return isinstance(node, ast.Constant) and isinstance(node.value, str) and STATEMENT.match(node.value)


def test_only_the_gradebook_runs_sql():
    users = {
        path.relative_to(GRADER).parts[0]
        for path in GRADER.rglob("*.py")
        if any(map(uses_sql, ast.walk(ast.parse(path.read_bytes()))))
    }
    assert users == {"gradebook"}
