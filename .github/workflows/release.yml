# A tag such as v0.1.0 builds the installers, and attaches them to a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  deb:
    runs-on: ubuntu-24.04
    # Built on the oldest system that it is for. The check needs a mount namespace.
    container:
      image: rust:1.95-bookworm
      options: --init --privileged --shm-size=1g
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: scripts/package
      - run: scripts/check-install target/release/bundle/deb/*.deb
      - uses: actions/upload-artifact@v4
        with:
          name: deb
          path: target/release/bundle/deb/*.deb
          if-no-files-found: error

  tauri:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: macos-15, bundle: dmg, ending: dmg }
          - { runner: windows-2025, bundle: nsis, ending: exe }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup default 1.95
      - run: npm ci --prefix ui
      - name: Gather the licence notices
        run: mkdir -p target && node packaging/notices.mjs >target/THIRD-PARTY-NOTICES.txt
      # Tauri packs every program of the package, and opens the one that `default-run` names.
      - name: Build the installer
        run: >-
          npx --yes @tauri-apps/cli@2.13.1 build
          --bundles ${{ matrix.bundle }} --config packaging/tauri.bundle.json -- --locked
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.bundle }}
          path: target/release/bundle/${{ matrix.bundle }}/*.${{ matrix.ending }}
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [deb, tauri]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- *.deb *.dmg *.exe >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "Kitbag $GITHUB_REF_NAME" --notes "CHANGELOG.md says what has changed." ./*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
