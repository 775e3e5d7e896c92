site_name: gscan-env
strict: true
use_directory_urls: false  # so that site/index.html opens without a server
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another site
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
nav:
  - index.md
  - Watch and play: [install.md, watching.md]
  - Train my model: [own-agent.md, agents.md, attention.md, composer.md]
  - Use my RL library: [environment.md, rl.md]
  - Design my task: [splits.md, own-world.md, data.md, adverbs.md, relations.md]
  - Score and compare: [scoring.md, llm.md, paper.md, results.md]
  - Reproduce a paper: [thesis.md, pipeline.md, transformer.md, inducer.md, relations-results.md]
  - Reference: [api.md, speed.md, architecture.md]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            show_root_heading: true
            show_source: false
            inherited_members: true
            merge_init_into_class: true
            docstring_options:
              warn_unknown_params: false
              warn_missing_types: false
extra_css: [site.css]
hooks: [benchmarks/site_hook.py]
