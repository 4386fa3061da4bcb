import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import hazecli

ROOT = Path(hazecli.__file__).parent
LAYERS = (
    ("__main__",),
    ("cli",),
    ("streams",),
    ("api",),
    ("bench", "export", "scoring", "training"),
    ("batch",),
    ("inputs",),
    ("photo", "polar", "quality"),
    ("runtime", "files"),
    ("imaging",),
    ("nets",),
    ("options",),
    ("tasks", "architectures", "extras", "text"),
    ("errors",),
)
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
    if path != ROOT / "__init__.py"
}


def imports_of(module):
    """The package's modules that `module` imports anywhere: also in a function, for types only, or by a string."""
    names = set()
    for node in ast.walk(ast.parse(SOURCES[module].read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                names.add(whole if whole.removeprefix("hazecli.") in SOURCES else node.module)
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            names.add(node.value)
    return {name.removeprefix("hazecli.") for name in names if name.startswith("hazecli.")} & SOURCES.keys()


def test_each_layer_imports_only_from_those_below():
    depth = {name: n for n, layer in enumerate(LAYERS) for name in layer}
    for module in SOURCES:
        own = module.partition(".")[0]
        for used in imports_of(module):
            other = used.partition(".")[0]
            assert other == own or depth[other] > depth[own], f"{module} imports {used}"


def test_no_module_is_imported_that_windows_lacks():
    posix_only = {"fcntl", "grp", "posix", "pty", "pwd", "resource", "syslog", "termios", "tty"}
    for path in SOURCES.values():
        assert not posix_only & set(re.findall(r"^\s*(?:import|from) (\w+)", path.read_text("utf-8"), re.M)), path


def test_no_modules_import_each_other():
    TopologicalSorter({module: imports_of(module) for module in SOURCES}).prepare()  # raises CycleError
