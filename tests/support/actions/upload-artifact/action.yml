description: Stands in for actions/upload-artifact, on the library that it uses
inputs:
  name: {description: The artifact's name, default: artifact}
  path: {description: One file}
  archive: {description: Whether to zip it, default: "true"}
  compression-level: {description: Ignored}
  include-hidden-files: {description: Ignored}
runs: {using: node24, main: main.mjs}
