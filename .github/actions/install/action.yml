name: Install genai-compat
description: Puts this checkout's genai-compat on the PATH.

runs:
  using: composite
  steps:
    - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      with:
        enable-cache: false
    - name: Install
      shell: bash
      # Editable, so that `update` writes to the checkout's matrices.
      run: uv tool install --python 3.11 --editable .
