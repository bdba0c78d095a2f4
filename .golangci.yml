version: "2"

run:
  build-tags: [interop]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - unconvert
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
      allow-unused: true # A line may be needed on another system only.
  exclusions:
    presets:
      - std-error-handling # Close, Flush, os.Remove and printing

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
