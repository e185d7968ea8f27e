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
  # This job runs releases that nobody has looked at, so it has no right to write.
  update:
    name: update
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    outputs:
      changed: ${{ steps.patch.outputs.changed }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - name: Add new releases
        env:
          UV_TORCH_BACKEND: cpu
        run: genai-compat update
      - name: Make a patch
        id: patch
        if: ${{ !cancelled() }}
        run: |
          git add matrices
          git diff --cached > update.patch
          if [ -s update.patch ]; then echo changed=true >> "$GITHUB_OUTPUT"; fi
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: update
          path: update.patch
          overwrite: true

  pull-request:
    name: pull request
    needs: update
    if: ${{ !cancelled() && needs.update.outputs.changed == 'true' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      actions: write # to start CI on the branch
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
          path: ${{ runner.temp }}
      - name: Commit
        run: |
          git apply --index --include 'matrices/*' "$RUNNER_TEMP/update.patch"
          git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' commit -m "$TITLE"
      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git push --force origin "HEAD:refs/heads/$BRANCH"
          open=$(gh pr list --head "$BRANCH" --json number --jq length)
          if [ "$open" = 0 ]; then
            gh pr create --head "$BRANCH" --title "$TITLE" --body "Written by genai-compat update."
          fi
          # A pull request opened with this token starts no workflow; a dispatch does.
          gh workflow run ci.yml --ref "$BRANCH"
