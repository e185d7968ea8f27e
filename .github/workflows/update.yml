name: Update

on:
  schedule:
    - cron: "43 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: update

jobs:
  # This job and the trials handle releases that nobody has looked at, so they cannot write.
  propose:
    name: propose
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    outputs:
      changed: ${{ steps.patch.outputs.changed }}
      trials: ${{ steps.patch.outputs.trials }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - name: Add the new releases that resolve
        # Naming the shell turns on pipefail.
        shell: bash
        env:
          UV_TORCH_BACKEND: cpu
        run: |
          mkdir "$RUNNER_TEMP/update"
          genai-compat update --defer-trials "$RUNNER_TEMP/trials.json" | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Make a patch
        id: patch
        if: ${{ !cancelled() }}
        run: |
          git add matrices
          git diff --cached > "$RUNNER_TEMP/update/patch"
          if [ -s "$RUNNER_TEMP/update/patch" ]; then
            trials=$(cat "$RUNNER_TEMP/trials.json")
            echo changed=true >> "$GITHUB_OUTPUT"
            # GitHub refuses an empty matrix. A new runtime alone changes no cell.
            if [ "$trials" != '{"include":[]}' ]; then echo "trials=$trials" >> "$GITHUB_OUTPUT"; fi
          fi
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: update
          path: ${{ runner.temp }}/update
          overwrite: true

  trial:
    name: ${{ matrix.name }}
    needs: propose
    if: ${{ !cancelled() && needs.propose.outputs.trials }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.propose.outputs.trials) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: update
          path: ${{ runner.temp }}/update
      - name: Apply the patch
        run: git apply --include 'matrices/*' "$RUNNER_TEMP/update/patch"
      - uses: ./.github/actions/test
        with:
          arguments: ${{ join(matrix.args, ' ') }}
          artifact: trial-${{ matrix.name }}

  pull-request:
    name: pull request
    needs: [propose, trial]
    if: ${{ !cancelled() && needs.propose.outputs.changed == 'true' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # to push the branch
      pull-requests: write # to open the pull request
    env:
      BRANCH: update-matrix
      TITLE: Add new releases to the matrix
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: update
          path: ${{ runner.temp }}/update
      - name: Commit
        run: |
          git apply --index --include 'matrices/*' "$RUNNER_TEMP/update/patch"
          git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' commit -m "$TITLE"
      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ github.token }}
          TRIALS: ${{ needs.trial.result }}
        run: |
          gh auth setup-git
          git fetch --depth 1 origin "$BRANCH" && author=$(git log -1 --format=%an FETCH_HEAD) || author=
          open=$(gh pr list --head "$BRANCH" --json number --jq length)
          if [ "$open" != 0 ] && [ "$author" != 'github-actions[bot]' ]; then
            echo "::error::Someone has added to the open pull request of $BRANCH. Merge or close it first."
            exit 1
          fi
          git push --force origin "HEAD:refs/heads/$BRANCH"
          case "$TRIALS" in
            success) verdict='Each cell that changed has passed.' ;;
            skipped) verdict='No cell has changed.' ;;
            *) verdict='**Not every cell that changed has passed.** See the trial-* artifacts.' draft=yes ;;
          esac
          body="$verdict $GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID

          To start the required checks, choose **Approve workflows to run** below."
          if [ "$open" = 0 ]; then
            gh pr create --head "$BRANCH" --title "$TITLE" --body "$body" ${draft:+--draft}
          else
            gh pr edit "$BRANCH" --body "$body"
            gh pr ready "$BRANCH" ${draft:+--undo}
          fi
