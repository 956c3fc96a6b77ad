description: Stands in for actions/download-artifact without a name, on the library that it uses
inputs:
  path: {description: The folder}
runs: {using: node24, main: main.mjs}
