# For .github/workflows/. Replace ./build.sh with whatever builds your tests into build/ and
# installs harness. timings.json is the results.json of an earlier run, committed to the repository.
name: tests
on: [push, pull_request]

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: ./build.sh
      - run: >-
          harness --shard ${{ matrix.shard }}/${{ strategy.job-total }} --timings timings.json
          --json shard-${{ matrix.shard }}.json build
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
          overwrite: true

  # Make this the required check: it also fails when a shard never reported.
  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: ./build.sh
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - run: harness merge --json results.json --html report.html shard-*.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          path: |
            results.json
            report.html
          overwrite: true
