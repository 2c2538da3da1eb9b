# Copy to .github/workflows/. Set ASSEMBLIES to what you ship, and the repository variable
# CILPLAN_GIT to the URL of cilplan's sources.
name: cilplan

on:
  push:
    branches: [main]
  pull_request:

env:
  ASSEMBLIES: artifacts/publish

jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      # In a private repository, the upload reads the run that it belongs to.
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-dotnet@v4
        with:
          dotnet-version: 10.0.x
      - run: dotnet publish --artifacts-path artifacts -p:ContinuousIntegrationBuild=true

      - name: Install cilplan
        env:
          CILPLAN_GIT: ${{ vars.CILPLAN_GIT }}
        run: cargo install --locked --git "$CILPLAN_GIT" cilplan

      # Prints annotations, writes the log, and fails the job on an error.
      - name: Check
        run: cilplan check "$ASSEMBLIES" --format github --sarif cilplan.sarif

      - name: Upload the findings to code scanning
        if: ${{ !cancelled() && hashFiles('cilplan.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: cilplan.sarif
          category: cilplan
