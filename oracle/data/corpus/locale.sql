-- What the database's locale and the session's time zone decide.
SELECT x FROM unnest(ARRAY['b', 'A', 'a', 'B', 'ä', 'z', 'Z', '_a', '10', '9', 'a b', 'ab']) x ORDER BY x;
SELECT 'a' < 'B', 'ä' < 'z', 'co-op' < 'coop', greatest('a', 'B'), 'b' BETWEEN 'A' AND 'C';
SELECT upper('straße é i'), lower('ÀΣ İ'), initcap('élan vital');
SELECT 'É' ILIKE 'é', 'é' ~ '\w', 'É' ~* 'é', 'é' ~ '[[:lower:]]';
SELECT timestamptz '2024-03-10 07:30+00', timestamptz '2024-11-03 01:30', timestamptz '1883-01-01 12:00+00';
SELECT timestamptz '2024-03-09 12:00' + interval '1 day', timestamptz '2024-03-09 12:00' + interval '24 hours';
SELECT date_trunc('day', timestamptz '2024-06-01 01:00+00'), CAST(timestamptz '2024-06-01 01:00+00' AS date);
SELECT to_char(timestamptz '2024-06-01 01:00+00', 'HH24:MI TZ OF'), extract(timezone FROM timestamptz '2024-06-01');
SELECT to_json(timestamptz '2024-06-01 01:00+00'), CAST(date '2024-06-01' AS timestamptz), to_timestamp(0);
