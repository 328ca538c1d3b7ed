# EXPLAIN, and plans that applications count on.
tests:
  - id: plan-json
    description: EXPLAIN gives JSON with costs.
    core: true
    validate:
      explain_contains:
        sql: EXPLAIN (FORMAT JSON) SELECT 1
        contains: ["\"Node Type\": \"Result\"", "\"Total Cost\""]

  - id: plan-yaml
    description: EXPLAIN gives YAML, without costs if asked.
    core: true
    validate:
      explain_contains:
        sql: EXPLAIN (FORMAT YAML, COSTS off) SELECT 1
        contains: ["Node Type: \"Result\""]
        excludes: ["Total Cost"]

  - id: plan-analyze
    description: EXPLAIN ANALYZE counts the rows that came.
    core: true
    validate:
      explain_contains:
        sql: EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT * FROM generate_series(1, 37)
        contains: ["\"Actual Rows\": 37", "Shared Hit Blocks", "Execution Time"]

  - id: plan-does-not-run
    description: Plain EXPLAIN changes nothing.
    core: true
    alter: true
    setup:
      - CREATE TABLE p_safe AS SELECT i FROM generate_series(1, 3) i
    probe:
      - EXPLAIN DELETE FROM p_safe
    validate:
      returns_value:
        sql: SELECT count(*) FROM p_safe
        equals: "3"

  - id: plan-generic
    description: EXPLAIN plans a statement with parameters.
    core: true
    supported_versions: [16, 17, 18, 19]
    validate:
      explain_contains:
        sql: EXPLAIN (GENERIC_PLAN) SELECT * FROM generate_series(1, 9) i WHERE i = $1
        contains: ["i = $1"]

  - id: plan-hash-join
    description: The planner has a hash join.
    core: true
    alter: true
    setup:
      - CREATE TABLE p_hash AS SELECT i FROM generate_series(1, 200) i
    validate:
      setup:
        - SET enable_mergejoin = off
        - SET enable_nestloop = off
      explain_uses:
        sql: SELECT * FROM p_hash a JOIN p_hash b USING (i)
        node_type: Hash Join

  - id: plan-merge-join
    description: The planner has a merge join.
    core: true
    alter: true
    setup:
      - CREATE TABLE p_merge AS SELECT i FROM generate_series(1, 200) i
    validate:
      setup:
        - SET enable_hashjoin = off
        - SET enable_nestloop = off
      explain_uses:
        sql: SELECT * FROM p_merge a JOIN p_merge b USING (i)
        node_type: Merge Join

  - id: plan-loop-join
    description: The planner has a nested loop.
    core: true
    alter: true
    setup:
      - CREATE TABLE p_loop AS SELECT i FROM generate_series(1, 200) i
    validate:
      setup:
        - SET enable_hashjoin = off
        - SET enable_mergejoin = off
      explain_uses:
        sql: SELECT * FROM p_loop a JOIN p_loop b USING (i)
        node_type: Nested Loop

  - id: plan-anti-join
    description: NOT EXISTS becomes an anti-join.
    core: true
    alter: true
    setup:
      - CREATE TABLE p_anti AS SELECT i FROM generate_series(1, 200) i
    validate:
      explain_contains:
        sql: >-
          EXPLAIN SELECT FROM p_anti a WHERE NOT EXISTS (SELECT FROM p_anti b WHERE b.i = a.i + 1)
        contains: ["Anti Join"]
        excludes: ["SubPlan"]

  - id: plan-join-removal
    description: A left join that cannot matter is left out.
    core: true
    alter: true
    setup:
      - CREATE TABLE p_left AS SELECT i FROM generate_series(1, 9) i
      - CREATE TABLE p_unused (i int PRIMARY KEY)
    validate:
      explain_contains:
        sql: EXPLAIN SELECT a.i FROM p_left a LEFT JOIN p_unused USING (i)
        contains: ["p_left"]
        excludes: ["p_unused"]

  - id: plan-partition-pruning
    description: Partitions that cannot match are not read.
    core: true
    alter: true
    setup:
      - CREATE TABLE p_parts (i int) PARTITION BY RANGE (i)
      - CREATE TABLE p_low PARTITION OF p_parts FOR VALUES FROM (0) TO (10)
      - CREATE TABLE p_high PARTITION OF p_parts DEFAULT
    validate:
      explain_contains:
        sql: EXPLAIN SELECT * FROM p_parts WHERE i = 3
        contains: ["p_low"]
        excludes: ["p_high"]

  - id: plan-materialized-cte
    description: MATERIALIZED keeps a WITH query apart.
    core: true
    validate:
      explain_uses:
        sql: WITH one AS MATERIALIZED (SELECT 1) TABLE one
        node_type: CTE Scan

  - id: plan-parallel
    description: A scan can be shared among workers.
    core: false
    alter: true
    setup:
      - CREATE TABLE p_shared AS SELECT i FROM generate_series(1, 2000) i
    validate:
      setup:
        - SET max_parallel_workers_per_gather = 2
        - SET parallel_setup_cost = 0
        - SET parallel_tuple_cost = 0
        - SET min_parallel_table_scan_size = 0
      explain_uses:
        sql: SELECT count(*) FROM p_shared
        node_type: Gather
