name: ci
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        node: [20, latest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - uses: temporalio/setup-temporal@v0
      - run: bash .ci/run
  # The native engine is for Linux only, and the tests of PostgreSQL skip themselves without a server.
  other-systems:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
        node: [20, latest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci
      - run: npm run lint
      - run: npm run drift
      - run: npm test
      - run: npx vitest run --project pyodide-engine --project quickjs-engine
        if: ${{ !cancelled() }}
      - run: npm run test:package
        if: ${{ !cancelled() }}
  distribution:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        node: [20, latest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci
      - run: npm run test:distribution
