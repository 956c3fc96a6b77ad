description: Stands in for actions/checkout, and fetches from the repository at $LAB_ORIGIN
inputs:
  ref: {description: By default the event's commit}
  path: {description: Below the workspace, default: .}
  persist-credentials: {description: Ignored}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        REF: ${{ inputs.ref || github.sha }}
        FOLDER: ${{ inputs.path }}
      run: |
        git init -q "$FOLDER" && cd "$FOLDER"
        git fetch -q --depth 1 "file://$LAB_ORIGIN" "$REF"
        git checkout -qf FETCH_HEAD
        git clean -qffdx
