tests:
  - id: a
    description: d
    core: true
    supported_versions: [15]
    setup: ["DO $x$ E'\\{user}' /* c */ $x$ -- {runid}"]
    probe: ['SELECT "{dbname}", t_{user}']
    expect_error: "23505"
    validate:
      setup: [ANALYZE]
      explain_contains: {sql: s, contains: [a], excludes: [b]}
    teardown: [x]
