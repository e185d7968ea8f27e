name: Cells

on:
  workflow_call:
    inputs:
      selection:
        description: The cells, as `genai-compat list` takes them, such as `--tag pr`.
        type: string
        required: true

permissions:
  contents: read

env:
  SELECTION: ${{ inputs.selection }}

jobs:
  plan:
    name: plan
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - name: Plan
        id: plan
        run: |
          matrix=$(xargs genai-compat list --github <<< "$SELECTION")
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  cell:
    name: ${{ matrix.name }}
    needs: plan
    runs-on: ubuntu-24.04
    # An exporter's job runs the suite once on each runtime. A hosted runner allows no more.
    timeout-minutes: 360
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # One entry serves every cell. Environments and exports, one set a cell, would pass 10 GB.
      - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cache/huggingface/hub
          key: models-${{ hashFiles('src/genai_compat/models/**') }}
          restore-keys: models-
      - uses: ./.github/actions/test
        with:
          arguments: ${{ join(matrix.args, ' ') }}
          artifact: cell-${{ matrix.name }}

  gate:
    name: gate
    needs: cell
    # A skipped job would count as a passed check, so this one runs even after a cancellation.
    if: ${{ always() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: cell-*
          merge-multiple: true
          path: report/results
      - name: Report, and fail on a red or missing cell
        run: |
          report() { xargs genai-compat report report/results "$@" <<< "$SELECTION"; }
          mkdir -p report/results
          report --format html --out report/index.html || true
          report --format markdown >> "$GITHUB_STEP_SUMMARY" || true
          report --format annotations
      - name: Fail on a job that failed after writing its results
        env:
          CELLS: ${{ needs.cell.result }}
        run: test "$CELLS" = success
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: report
          path: report
          overwrite: true
          retention-days: 30
