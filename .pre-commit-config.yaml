# The same checks as CI, with the versions in .venv.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, mypy and import layering
        entry: make lint
        language: system
        types: [python]
        pass_filenames: false
