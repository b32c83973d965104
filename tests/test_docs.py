"""What the pages say of the repository is true: their links, and the order of imports."""

import ast
import re

from tests.support import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("[ds]*/README.md")]


def links(page):
    prose = "".join(page.read_text(encoding="utf-8").split("```")[::2])
    found = re.findall(r'(?:\]\(|src=")([^)"]+)', prose)
    return [link for link in found if "://" not in link]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for link in links(page):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken


def test_the_readme_links_every_page():
    pages = {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}
    assert pages <= set(links(ROOT / "README.md"))


def imported_modules(node):
    """Those of opg that the code imports when it runs."""
    if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "opg":
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported_modules(child)


def test_imports_follow_the_order_of_the_workspaces_map():
    table = (ROOT / "WORKSPACE.md").read_text(encoding="utf-8").split("| In `opg/` |")[1]
    rows = {
        f"opg.{name.strip('/').replace('/', '.')}.": place
        for place, line in enumerate(table.split("\n\n")[0].splitlines()[2:])
        for name in re.findall(r"`(.+?)`", line.split("|")[1])
    }

    def row(module):
        names = [name for name in rows if f"{module}.".startswith(name)]
        assert names, f"the map in WORKSPACE.md lacks {module}"
        return rows[max(names, key=len)]

    upwards = []
    for path in set(ROOT.glob("opg/**/*.py")) - set(ROOT.glob("opg/__*.py")):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        imported = imported_modules(ast.parse(path.read_bytes()))
        upwards += [f"{module} imports {each}" for each in imported if row(each) > row(module)]
    assert not upwards
