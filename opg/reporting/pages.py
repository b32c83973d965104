"""The templates of the HTML pages. Every value that they are given is escaped."""

import jinja2

from opg import dentition

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("opg.reporting"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["titles"] = dentition.FINDING_TITLES
