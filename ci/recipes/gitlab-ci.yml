# For .gitlab-ci.yml. The image must have harness, and an earlier stage must leave the tests in
# build/. timings.json is the results.json of an earlier run, committed to the repository.
shard:
  stage: test
  parallel: 4
  script:
    - harness --shard auto --timings timings.json --json "shard-$CI_NODE_INDEX.json" build
  artifacts:
    when: always
    paths: [shard-*.json]

merge:
  stage: .post
  when: always
  script:
    - harness merge --json results.json --junit junit.xml shard-*.json
  artifacts:
    when: always
    paths: [results.json]
    reports:
      junit: junit.xml
