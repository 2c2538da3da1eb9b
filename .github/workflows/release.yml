# A tag such as v0.2.0 builds the command for each system, and releases it as archives and as NuGet
# packages. The packages also go to nuget.org if the secret NUGET_API_KEY is set.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # The oldest Ubuntu, since the executable needs a glibc as new as its builder's.
          - { rid: linux-x64, runner: ubuntu-22.04 }
          - { rid: linux-arm64, runner: ubuntu-22.04-arm }
          - { rid: osx-x64, runner: macos-15-intel }
          - { rid: osx-arm64, runner: macos-15 }
          - { rid: win-x64, runner: windows-2025, suffix: .exe, flags: -C target-feature=+crt-static }
          - { rid: win-arm64, runner: windows-11-arm, suffix: .exe, flags: -C target-feature=+crt-static }
    runs-on: ${{ matrix.runner }}
    env:
      RUSTFLAGS: ${{ matrix.flags }}
      CILPLAN: target/release/cilplan${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal
      - run: cargo +stable build --release --locked
      - name: Try it
        run: |
          test "$("$CILPLAN" --version)" = "cilplan ${GITHUB_REF_NAME#v}"
          "$CILPLAN" check fixtures/check/embedded --rule pinvoke | grep Till.Open
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.rid }}
          path: ${{ env.CILPLAN }}

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-dotnet@v4
        with:
          dotnet-version: 10.0.x
      - uses: actions/download-artifact@v4
        with:
          path: built
      - name: Pack
        run: |
          mkdir release
          executables=()
          for executable in built/*/cilplan*; do
              rid=$(basename "$(dirname "$executable")")
              chmod +x "$executable"
              zip -j "release/cilplan-$GITHUB_REF_NAME-$rid.zip" "$executable" LICENSE-*
              executables+=("$rid=$executable")
          done
          integrations/nuget/pack release "${executables[@]}"
      - name: Release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" release/* --verify-tag --generate-notes
      - name: Publish the packages
        env:
          NUGET_API_KEY: ${{ secrets.NUGET_API_KEY }}
        if: env.NUGET_API_KEY != ''
        run: dotnet nuget push 'release/*.nupkg' --source nuget.org --api-key "$NUGET_API_KEY"
