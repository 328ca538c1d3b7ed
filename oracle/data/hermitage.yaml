# The design of these cases is that of Martin Kleppmann's Hermitage, one for each anomaly of Adya's
# and of Bailis and others'. There are no expected results: the oracle gives them.
setup: CREATE TABLE jar (id int PRIMARY KEY, coins int); INSERT INTO jar VALUES (1, 100), (2, 200)
teardown: SELECT * FROM jar ORDER BY id; DROP TABLE jar
cases:
  g0-write-cycle:
    - T1: UPDATE jar SET coins = 101 WHERE id = 1
    - T2: UPDATE jar SET coins = 102 WHERE id = 1
    - T1: UPDATE jar SET coins = 201 WHERE id = 2
    - T1: COMMIT
    - T2: UPDATE jar SET coins = 202 WHERE id = 2
    - T2: COMMIT
  g1a-aborted-read:
    - T1: UPDATE jar SET coins = 0 WHERE id = 1
    - T2: SELECT * FROM jar
    - T1: ROLLBACK
    - T2: SELECT * FROM jar
    - T2: COMMIT
  g1b-intermediate-read:
    - T1: UPDATE jar SET coins = 0 WHERE id = 1
    - T2: SELECT * FROM jar
    - T1: UPDATE jar SET coins = 101 WHERE id = 1
    - T1: COMMIT
    - T2: SELECT * FROM jar
    - T2: COMMIT
  g1c-circular-flow:
    - T1: UPDATE jar SET coins = 101 WHERE id = 1
    - T2: UPDATE jar SET coins = 202 WHERE id = 2
    - T1: SELECT coins FROM jar WHERE id = 2
    - T2: SELECT coins FROM jar WHERE id = 1
    - T1: COMMIT
    - T2: COMMIT
  otv-observed-transaction-vanishes:
    - T1: UPDATE jar SET coins = coins + 1
    - T2: UPDATE jar SET coins = 102 WHERE id = 1
    - T1: COMMIT
    - T3: SELECT coins FROM jar WHERE id = 1
    - T2: UPDATE jar SET coins = 202 WHERE id = 2
    - T3: SELECT coins FROM jar WHERE id = 2
    - T2: COMMIT
    - T3: SELECT * FROM jar
    - T3: COMMIT
  pmp-read-predicate:
    - T1: SELECT * FROM jar WHERE coins > 250
    - T2: INSERT INTO jar VALUES (3, 300)
    - T2: COMMIT
    - T1: SELECT * FROM jar WHERE coins > 150
    - T1: COMMIT
  pmp-write-predicate:
    - T1: UPDATE jar SET coins = coins + 100
    - T2: DELETE FROM jar WHERE coins = 200
    - T1: COMMIT
    - T2: SELECT * FROM jar WHERE coins = 200
    - T2: COMMIT
  p4-lost-update:
    - T1: SELECT coins FROM jar WHERE id = 1
    - T2: SELECT coins FROM jar WHERE id = 1
    - T1: UPDATE jar SET coins = 110 WHERE id = 1
    - T2: UPDATE jar SET coins = 105 WHERE id = 1
    - T1: COMMIT
    - T2: COMMIT
  g-single-read-skew:
    - T1: SELECT coins FROM jar WHERE id = 1
    - T2: UPDATE jar SET coins = 150
    - T2: COMMIT
    - T1: SELECT coins FROM jar WHERE id = 2
    - T1: COMMIT
  g-single-read-predicate:
    - T1: SELECT * FROM jar WHERE coins % 100 = 0
    - T2: UPDATE jar SET coins = 107 WHERE coins = 100
    - T2: COMMIT
    - T1: SELECT * FROM jar WHERE coins % 100 = 7
    - T1: COMMIT
  g-single-write-predicate:
    - T1: SELECT coins FROM jar WHERE id = 1
    - T2: UPDATE jar SET coins = 150
    - T2: COMMIT
    - T1: DELETE FROM jar WHERE coins = 200
    - T1: COMMIT
  g2-item-write-skew:
    - T1: SELECT sum(coins) FROM jar WHERE id IN (1, 2)
    - T2: SELECT sum(coins) FROM jar WHERE id IN (1, 2)
    - T1: UPDATE jar SET coins = coins - 250 WHERE id = 1
    - T2: UPDATE jar SET coins = coins - 250 WHERE id = 2
    - T1: COMMIT
    - T2: COMMIT
  g2-predicate-write-skew:
    - T1: SELECT count(*) FROM jar WHERE coins > 250
    - T2: SELECT count(*) FROM jar WHERE coins > 250
    - T1: INSERT INTO jar VALUES (3, 300)
    - T2: INSERT INTO jar VALUES (4, 400)
    - T1: COMMIT
    - T2: COMMIT
  g2-read-only:
    - T1: SELECT * FROM jar
    - T2: UPDATE jar SET coins = coins + 50 WHERE id = 2
    - T2: COMMIT
    - T3: SELECT * FROM jar
    - T3: COMMIT
    - T1: UPDATE jar SET coins = 0 WHERE id = 1
    - T1: COMMIT
