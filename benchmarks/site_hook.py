"""A MkDocs hook that adds the full docstrings to the site's API page.

They are not in docs/api.md itself, where a reader of the repository would see only the directives.
"""

PUBLIC_MODULES = (
    "gscan_env",
    "gscan_env.wrappers",
    "gscan_env.chat",
    "gscan_env.toolkit",
    "gscan_agents",
    "gscan_agents.layers",
    "gscan_agents.learners",
    "gscan_agents.sb3",
    "gscan_agents.inducer",
    "gscan_agents.terminal",
)


def on_page_markdown(markdown, page, **_):
    """Return a page's text. MkDocs calls this for every page."""
    if page.file.src_uri != "api.md":
        return markdown
    directives = [f"::: {module}" for module in PUBLIC_MODULES]
    return "\n\n".join([markdown, "## In full", *directives])
