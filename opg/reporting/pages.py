"""The templates of the HTML pages. Every value that they are given is escaped."""

import jinja2

import opg
from opg import dentition

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("opg.reporting"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(titles=dentition.FINDING_TITLES, opg_version=opg.__version__)
