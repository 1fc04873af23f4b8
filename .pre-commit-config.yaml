# The hook of .pre-commit-hooks.yaml, run from this checkout's own environment.
repos:
  - repo: local
    hooks:
      - id: taskgen-validate
        name: taskgen validate
        entry: taskgen validate
        args: [--strict]
        language: system
        files: '(?i)_(primitive_operation(_composition)?|data)\.json$|(^|/)code_task/[^/]+/([^/]+/)?[^/]+$'
        exclude: ^tests/
        require_serial: true
