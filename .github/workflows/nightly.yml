name: Nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  # A run by hand must not take the place of a scheduled one that is waiting.
  group: nightly-${{ github.event_name }}

jobs:
  cells:
    name: cells
    uses: ./.github/workflows/cells.yml
    with:
      selection: --all --tag runtimes

  diff:
    name: diff
    needs: cells
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      actions: read # the last night's report
      contents: read
      issues: write # the regression issue
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: report
          path: tonight
      - name: Fetch the last night that left a report
        env:
          GH_TOKEN: ${{ github.token }}
        # Only a scheduled run opens the issue, so only such a run may be the baseline.
        run: |
          runs=$(gh run list --workflow nightly.yml --event schedule \
            --status completed --limit 7 --json databaseId --jq '.[].databaseId')
          for run in $runs; do
            if gh run download "$run" --name report --dir last-night; then break; fi
          done
      - name: Compare
        id: compare
        run: |
          if [ ! -d last-night/results ]; then
            echo "::warning::No earlier report was found, so nothing was compared."
            exit 0
          fi
          status=0
          genai-compat diff last-night/results tonight/results --format markdown > diff.md || status=$?
          cat diff.md >> "$GITHUB_STEP_SUMMARY"
          echo "status=$status" >> "$GITHUB_OUTPUT"
          exit "$status"
      - name: Open or update the issue
        if: ${{ !cancelled() && steps.compare.outputs.status == '1' && github.event_name == 'schedule' }}
        env:
          GH_TOKEN: ${{ github.token }}
          LABEL: nightly-regression
        run: |
          printf '\n%s\n' "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID" >> diff.md
          gh label create "$LABEL" --force --color B60205
          issue=$(gh issue list --label "$LABEL" --json number --jq '.[0].number // empty')
          if [ -n "$issue" ]; then
            gh issue comment "$issue" --body-file diff.md
          else
            gh issue create --label "$LABEL" --title "Nightly regression" --body-file diff.md
          fi

  faults:
    name: ${{ matrix.session }}
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    strategy:
      fail-fast: false
      matrix:
        session: [faults, field, commands]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: false
      - name: Planted faults, and real ones
        env:
          SESSION: ${{ matrix.session }}
          UV_TORCH_BACKEND: cpu
        run: uvx --python 3.11 nox -s "$SESSION"

  explore:
    name: explore
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - name: Search for an hour, with a new seed
        env:
          UV_TORCH_BACKEND: cpu
        run: genai-compat explore --seconds 3600 --seed "$GITHUB_RUN_ID" --out findings
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: findings
          path: findings
          retention-days: 30

  canary:
    name: canary
    continue-on-error: true
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/test
        with:
          arguments: --with transformers --ignore-caps
          artifact: canary
