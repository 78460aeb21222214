site_name: Subspace Lab
use_directory_urls: false # The built pages open from a folder, with no server.
exclude_docs: |
  /*.py
  /*.toml
  /generating/
  __pycache__/
hooks: [docs/site_links.py]
extra_css: [site.css]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # A reader's browser calls no other site.
  features: [navigation.tabs, navigation.sections, content.code.copy]
  palette: { primary: blue grey }
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/first-analysis.md
      - tutorials/first-experiment.md
  - How to:
      - Plan:
          - how-to/study.md
          - how-to/options.md
          - how-to/stimuli.md
          - how-to/several-days.md
          - how-to/follow-ups.md
          - how-to/wording.md
          - how-to/klein.md
          - how-to/power.md
      - Test people in a booth:
          - how-to/lab.md
          - how-to/session.md
          - how-to/eeg.md
      - Test people online:
          - how-to/online.md
          - how-to/server.md
          - how-to/paying.md
      - Analyse:
          - how-to/report.md
          - how-to/observed.md
          - how-to/python.md
      - Model:
          - how-to/fitting.md
          - how-to/inference.md
          - how-to/response-times.md
          - how-to/strategies.md
          - how-to/regressors.md
          - how-to/own-learner.md
      - Share or erase:
          - how-to/exports.md
          - how-to/withdrawing.md
  - Findings:
      - findings/reproduction.md
      - findings/comparison.md
      - findings/carry-over.md
      - findings/response-times.md
      - findings/decision-bounds.md
      - findings/klein-learners.md
      - findings/false-alarms.md
      - findings/performance.md
      - findings/tried.md
  - Reference:
      - reference/glossary.md
      - reference/commands.md
      - reference/api.md
      - Settings:
          - reference/study-settings.md
          - reference/klein-settings.md
          - reference/columns-settings.md
          - reference/analysis-settings.md
          - reference/model-settings.md
          - reference/monitor-settings.md
      - Files:
          - reference/data.md
          - reference/reading.md
          - reference/results.md
      - Methods and models:
          - reference/sessions.md
          - reference/methods.md
          - reference/learners.md
          - reference/network.md
  - Architecture: architecture.md
