name: Test with genai-compat
description: Runs a cell, annotates each cause of failure, and uploads the results.

inputs:
  arguments:
    description: What follows `genai-compat run`. Quotes group words; nothing is expanded.
    default: ""
  artifact:
    description: The name of the uploaded results. It must be unique in the workflow run.
    default: genai-compat

runs:
  using: composite
  steps:
    # Not ../install: in another repository, a relative `uses` would look in that repository.
    - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      with:
        enable-cache: false
        ignore-empty-workdir: true
    - name: Install
      shell: bash
      run: uv tool install --python 3.11 "$GITHUB_ACTION_PATH/../../.."
    - name: Run
      shell: bash
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        RESULTS: ${{ runner.temp }}/${{ inputs.artifact }}
        # The CUDA build would take half of a hosted runner's disk.
        UV_TORCH_BACKEND: cpu
      run: xargs genai-compat <<< "run --out '$RESULTS' $ARGUMENTS"
    - name: Report
      if: ${{ !cancelled() }}
      shell: bash
      env:
        RESULTS: ${{ runner.temp }}/${{ inputs.artifact }}
      # The step above gave the verdict.
      run: |
        genai-compat report "$RESULTS" --format markdown >> "$GITHUB_STEP_SUMMARY" || true
        genai-compat report "$RESULTS" --format annotations || true
    - if: ${{ !cancelled() }}
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/${{ inputs.artifact }}
        overwrite: true
        retention-days: 7
