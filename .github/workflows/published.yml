name: Published site

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read
  pages: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install uv==0.13.15
      - id: pages
        uses: actions/configure-pages@v6
      - name: The deployed files and sandbox
        run: uv run python -m tests.published deployment "$SITE_URL"
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}/
      - name: Links to other sites
        if: ${{ !cancelled() && steps.pages.outcome == 'success' }}
        run: uv run python -m tests.published links "$SITE_URL"
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}/
