name: Test and publish the book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/cache@v4
        with:
          path: ${{ runner.temp }}/shared/corpora
          key: corpora-${{ hashFiles('serlib/corpora/emodb.py', 'serlib/corpora/ravdess.py') }}
      - name: Fetch the corpora to where .ci/run looks for them
        env:
          SERLIB_DATA: ${{ runner.temp }}/shared/corpora
        run: |
          make .venv/installed
          .venv/bin/serlib fetch emodb
          .venv/bin/serlib fetch ravdess
          ln -s "$RUNNER_TEMP/shared" ../shared
      - run: .ci/run
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html

  publish:
    if: github.ref == 'refs/heads/main'
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
