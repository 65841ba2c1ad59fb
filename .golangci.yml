version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, intrange, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      locale: UK
      # Go's and the platform's own names are spelled the American way.
      mode: restricted
      ignore-rules: [color, normalize, normalizes, center, gray, license, initialize, authorization, dialog, analog]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
