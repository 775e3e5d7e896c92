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
  - Start: [install.md, environment.md, gallery.md, watching.md]
  - Tutorials: [tutorials/rl.md, tutorials/imitation.md, tutorials/own-model.md, tutorials/own-world.md]
  - Train and score: [agents.md, training.md, rl.md, own-agent.md, llm.md, scoring.md, caveats.md, paper.md]
  - Change the task: [data.md, splits.md, own-world.md, adverbs.md, relations.md]
  - Our agents: [attention.md, composer.md, inducer.md]
  - Results:
      - results/index.md
      - results/attention.md
      - results/study.md
      - open-problems.md
      - results/composer.md
      - results/baseline.md
      - results/thesis.md
      - results/pipeline.md
      - results/transformer.md
      - results/reascan.md
      - results/rewards.md
      - results/others.md
      - results/speed.md
  - Reference: [api.md, architecture.md, citing.md]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            extensions: [benchmarks/site_examples.py]
            show_root_heading: true
            show_source: false
            inherited_members: true
            merge_init_into_class: true
            docstring_options:
              warn_unknown_params: false
              warn_missing_types: false
extra_css: [site.css]
hooks: [benchmarks/site_hook.py]
