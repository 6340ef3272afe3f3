# A tag such as v0.1.0 builds a wheel and an archive of the executable for each platform, tries each wheel on its own
# platform, and drafts a release that holds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: "1.95"
          manylinux: "2_28"
          args: --release --strip --out wheels
      - name: Run the lessons through the installed kernel
        run: |
          pip install nbclient wheels/*.whl
          punnett doctor
          punnett examples "$RUNNER_TEMP/lessons"
          cd "$RUNNER_TEMP/lessons"
          jupyter execute ./*.ipynb
      - name: Gather the files
        run: |
          mkdir dist "punnett-$TARGET"
          cp wheels/*.whl dist
          cp "$(python -c 'import shutil; print(shutil.which("punnett"))')" README.md CHANGELOG.md LICENSE* "punnett-$TARGET"
          tar -czf "dist/punnett-$TARGET.tar.gz" "punnett-$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY" --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
