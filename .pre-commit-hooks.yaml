- id: taskgen-validate
  name: taskgen validate
  description: Check the apps and code families that the changed files belong to.
  entry: taskgen validate
  language: python
  files: '(?i)_(primitive_operation(_composition)?|data)\.json$|(^|/)code_task/[^/]+/([^/]+/)?[^/]+$'
  # In parallel batches, an app's two files could each report the same problem.
  require_serial: true
