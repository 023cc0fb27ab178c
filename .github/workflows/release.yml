name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency:
  group: release-${{ github.ref }}

env:
  GH_REPO: ${{ github.repository }}

jobs:
  draft:
    name: Open a draft
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: write # to create the release
    steps:
      - run: gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  build:
    name: Build ${{ matrix.os }}/${{ matrix.arch }}
    needs: draft
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    permissions:
      contents: write # to add files to the draft
    strategy:
      matrix:
        include:
          - {os: linux, arch: amd64, runner: ubuntu-24.04, cc: gcc}
          - {os: linux, arch: arm64, runner: ubuntu-24.04-arm, cc: gcc}
          - {os: darwin, arch: amd64, runner: macos-15, cc: clang}
          - {os: darwin, arch: arm64, runner: macos-15, cc: clang}
          - {os: windows, arch: amd64, runner: ubuntu-24.04, cc: x86_64-w64-mingw32-gcc}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
          cache: false
      - if: matrix.os == 'windows'
        run: sudo apt-get update -q && sudo apt-get install -y -q gcc-mingw-w64-x86-64
      - run: scripts/release
        env:
          GOOS: ${{ matrix.os }}
          GOARCH: ${{ matrix.arch }}
          CC: ${{ matrix.cc }}
          MACOSX_DEPLOYMENT_TARGET: "12.0"
      - run: gh release upload --clobber "$GITHUB_REF_NAME" dist/belay_*
        env:
          GH_TOKEN: ${{ github.token }}

  publish:
    name: Add checksums, and publish
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # to publish the release
    steps:
      - run: |
          gh release download "$GITHUB_REF_NAME" --pattern 'belay_*'
          sha256sum belay_* >checksums.txt
          gh release upload --clobber "$GITHUB_REF_NAME" checksums.txt
          gh release edit "$GITHUB_REF_NAME" --draft=false
        env:
          GH_TOKEN: ${{ github.token }}
