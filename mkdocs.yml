site_name: wia_rl
site_description: Tabular reinforcement learning and exact dynamic programming for Gymnasium
theme: readthedocs
exclude_docs: "*.py"

nav:
  - Tutorial: index.md
  - Your problem:
      - An environment: own-environments.md
      - Its exact model: exploring.md
      - A table, a function or matrices: models.md
      - A simulator to sample: estimates.md
      - A log: logs.md
      - Continuous observations: continuous.md
  - Our problems:
      - Built in: environments.md
      - The maze: maze.md
      - Textbook results: textbook.md
  - Planning:
      - Solvers and guarantees: planning.md
      - Average reward: average-reward.md
  - Learning:
      - Agents and their settings: agents.md
      - Algorithms: algorithms.md
      - Training and evaluating: training.md
      - Tuning: tuning.md
      - Pitfalls: pitfalls.md
      - Writing your own rule: own-rules.md
  - Results:
      - Experiments and clusters: experiments.md
      - Plots: plots.md
      - Saving and loading: checkpoints.md
      - Command line: command-line.md
  - Reference:
      - Performance: performance.md
      - WIA-AI-025: standard.md
      - API: api.md

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/computed_exports.py]
            heading_level: 3
            merge_init_into_class: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
