site_name: wia_rl
site_description: Tabular reinforcement learning and exact dynamic programming for Gymnasium
theme: readthedocs
exclude_docs: "*.py"

nav:
  - Tutorial: index.md
  - Learning:
      - Agents and their settings: agents.md
      - Algorithms: algorithms.md
      - Training and evaluating: training.md
      - Learning from a log: logs.md
      - Tuning: tuning.md
      - Pitfalls: pitfalls.md
      - Writing your own rule: own-rules.md
      - Saving and loading: checkpoints.md
  - Environments:
      - Built in: environments.md
      - Your own: own-environments.md
      - Continuous observations: continuous.md
      - Exploring one: exploring.md
      - Estimating one: estimates.md
      - The maze: maze.md
  - Planning:
      - Models: models.md
      - Solvers and guarantees: planning.md
      - Average reward: average-reward.md
  - Results:
      - Experiments and clusters: experiments.md
      - Plots: plots.md
      - Command line: command-line.md
      - Textbook results: textbook.md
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
