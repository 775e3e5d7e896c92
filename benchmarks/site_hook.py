"""For MkDocs: adds the whole docstrings to api.md, where a clone would show only the directives."""

PUBLIC = {
    "gscan_env": ("", ".wrappers", ".chat", ".toolkit"),
    "gscan_agents": ("", ".layers", ".sb3", ".inducer", ".terminal"),
}


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri != "api.md":
        return markdown
    modules = (package + part for package, parts in PUBLIC.items() for part in parts)
    return "\n\n".join([markdown, "## In full", *(f"::: {module}" for module in modules)])
