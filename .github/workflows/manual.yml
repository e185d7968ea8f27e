name: By hand

on:
  workflow_dispatch:
    inputs:
      command:
        description: The command
        type: choice
        options: [run, bisect]
      arguments:
        description: Its arguments, such as `--transformers 5.3 --suite llm`
        type: string
        required: true

permissions:
  contents: read

jobs:
  run:
    name: run
    if: ${{ inputs.command == 'run' }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/test
        with:
          arguments: ${{ inputs.arguments }}

  bisect:
    name: bisect
    if: ${{ inputs.command == 'bisect' }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - name: Bisect
        # Naming the shell turns on pipefail.
        shell: bash
        env:
          ARGUMENTS: ${{ inputs.arguments }}
          UV_TORCH_BACKEND: cpu
        run: xargs genai-compat bisect <<< "$ARGUMENTS" | tee -a "$GITHUB_STEP_SUMMARY"
