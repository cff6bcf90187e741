"""HTML pages that need no network: one base template and its style, for reports and notebooks."""

from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from cpulab.text.appearance import current


def render(package: str, name: str, **context: Any) -> str:
    """The filled template from `package`'s `templates` folder; it may extend `base.html`.

    Every value is escaped unless it is `markupsafe.Markup`. `page_style` and `page_lang` are those
    in use.
    """
    style, lang = current()
    template = _environment(package).get_template(name)
    return template.render(page_style=style, page_lang=lang, **context)


@cache
def _environment(package: str) -> Environment:
    return Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__name__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
